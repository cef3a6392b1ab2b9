/** Made-up conversations: turns of a few steps with large and small outputs, and pauses from seconds to hours. */
export function syntheticConversations(count = 8) {
  const PAUSES = [20, 90, 400, 45, 700, 150, 5000];
  const OUTPUTS = [150, 2500, 40, 6000, 600];
  return Array.from({ length: count }, (_, seed) => {
    let context = 2000;
    return Array.from({ length: 40 + seed * 15 }, (_, index) => {
      const isTurn = index % 11 === 0;
      const tool = isTurn ? 0 : OUTPUTS[(index + seed) % OUTPUTS.length];
      context += 300 + tool + (isTurn ? 80 : 0);
      return [isTurn ? PAUSES[(index + seed) % PAUSES.length] : 8, context, 300, tool, Number(isTurn)];
    });
  });
}
