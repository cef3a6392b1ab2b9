// One turn through the library, with the profile's settings, as the commands would take it.
const [library, prompt, options] = process.argv.slice(2);
const { createAgent, journalStore, Locator, loadSettings, openConversation } = await import(`${library}/index.js`);

const { tools, resume, maxIterations } = JSON.parse(options);
const [locator, folder] = [new Locator(), process.cwd()];
const settings = await loadSettings(locator, folder);
const conversation = resume && (await openConversation(journalStore(locator.sessionsDir()), resume));
const model = settings.defaultModel;
const agent = createAgent({ folder, collection: tools, settings, model, maxIterations, conversation });
const { answer, error } = await agent.submit(prompt);
console.log(error?.message ?? answer);
await agent.close();
