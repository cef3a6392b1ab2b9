// The manual's first program: one reply, with no tools and no settings.
const [library, model, prompt] = process.argv.slice(2);
const { createAgent } = await import(`${library}/index.js`);

const agent = createAgent({ model });
const { answer, error } = await agent.submit(prompt);
console.log(error?.message ?? answer);
await agent.close();
