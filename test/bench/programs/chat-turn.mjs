// One turn through the chat service, whose stream is printed as a browser would get it.
const [library, prompt, options] = process.argv.slice(2);
const { createChatService, journalStore, Locator, loadSettings } = await import(`${library}/index.js`);

const { tools, resume = `chat-${Date.now()}`, maxIterations } = JSON.parse(options);
const [locator, folder] = [new Locator(), process.cwd()];
const settings = await loadSettings(locator, folder);
const store = journalStore(locator.sessionsDir());
const model = settings.defaultModel;
const chats = createChatService({ store, folder, collection: tools, settings, model, maxIterations });
const reply = await chats.send(resume, prompt);
if (!reply.ok) throw new Error(reply.error.message);
for await (const bytes of reply.value) process.stdout.write(bytes);
await chats.close();
