const [library, prompt] = process.argv.slice(2);
const { createAgent } = await import(`${library}/index.js`);

const agent = createAgent();
const { answer, error } = await agent.submit(prompt);
console.log(error?.message ?? answer);
await agent.close();
