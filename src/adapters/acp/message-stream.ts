import { type AnyMessage, RequestError, type Stream } from "@agentclientprotocol/sdk";
import { parseJson } from "../../domain/json.js";
import { fail, ok } from "../../domain/result.js";
import { formatBytes } from "../../domain/text/amounts.js";
import type { InputSource, OutputSink, OversizedLine } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";

/** One JSON-RPC message a line. Writes apply backpressure, and a bad line is answered and skipped. */
export function messageStream(input: InputSource, output: OutputSink): Stream {
  const write = (message: AnyMessage) => output.write(`${JSON.stringify(message)}\n`);
  const readable = new ReadableStream<AnyMessage>({
    async pull(messages) {
      for (let line = await input.nextLine(); line !== undefined; line = await input.nextLine()) {
        if (typeof line === "string" && line.trim() === "") continue;
        const message = parse(line);
        if (message.ok) return messages.enqueue(message.value);
        const error = RequestError.parseError(undefined, message.error).toErrorResponse();
        await write({ jsonrpc: "2.0", id: null, error });
      }
      messages.close();
    },
  });
  return { readable, writable: new WritableStream({ write }) };
}

/** The SDK checks the message's shape. */
function parse(line: string | OversizedLine): Result<AnyMessage> {
  if (typeof line !== "string") return fail(`the line is over ${formatBytes(line.limitBytes)}`);
  const message = parseJson(line);
  return message === undefined ? fail("the line is not JSON") : ok(message as AnyMessage);
}
