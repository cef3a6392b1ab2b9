// A tiny model with random weights, a vocabulary of bytes and a chat template with tools, so that a real
// llama-server can run in tests. It talks nonsense, one byte a token: it tests protocols, never answers.

const EMBD = 64;
const FF = 128;
const HEADS = 2;
const LAYERS = 1;
const CTX = 32768;
const ALIGN = 32;

const TEMPLATE = String.raw`{%- if tools -%}
{{- '<|im_start|>system\n' -}}
{%- if messages[0].role == 'system' -%}{{- messages[0].content + '\n\n' -}}{%- endif -%}
{{- 'Tools:\n<tools>' -}}
{%- for tool in tools -%}{{- '\n' + (tool | tojson) -}}{%- endfor -%}
{{- '\n</tools>\nCall one like this:\n<tool_call>{"name": <name>, "arguments": <json>}</tool_call><|im_end|>\n' -}}
{%- endif -%}
{%- for m in messages -%}
{%- if m.role == 'tool' -%}
{{- '<|im_start|>user\n<tool_response>\n' + m.content + '\n</tool_response><|im_end|>\n' -}}
{%- elif not (tools and loop.first and m.role == 'system') -%}
{{- '<|im_start|>' + m.role + '\n' + (m.content or '') -}}
{%- for call in (m.tool_calls or []) -%}
{%- if m.content or not loop.first -%}{{- '\n' -}}{%- endif -%}
{{- '<tool_call>{"name": "' + call.function.name + '", "arguments": ' + (call.function.arguments | tojson) + '}</tool_call>' -}}
{%- endfor -%}
{{- '<|im_end|>\n' -}}
{%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt -%}{{- '<|im_start|>assistant\n' -}}{%- endif -%}`;

// Vocabulary: [text, type]. Types: 1 normal, 2 unknown, 3 control, 4 user-defined, 6 byte.
const vocab = [
  ["<unk>", 2],
  ["<s>", 3],
  ["</s>", 3],
];
const BYTE0 = vocab.length;
for (let b = 0; b < 256; b++) vocab.push([`<0x${b.toString(16).toUpperCase().padStart(2, "0")}>`, 6]);
vocab.push(["\u2581", 1], [".\n", 1], ["<|im_start|>", 3], ["<|im_end|>", 3], ["<tool_call>", 4], ["</tool_call>", 4]);
const id = (text) => vocab.findIndex(([t]) => t === text);
const byte = (ch) => BYTE0 + ch.charCodeAt(0);

let seed = 1;
function random() {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return seed / 2 ** 31 - 1;
}
const noise = (n, scale) => Float32Array.from({ length: n }, () => random() * scale);
const ones = () => new Float32Array(EMBD).fill(1);

// Pure noise emits broken UTF-8 and rarely closes a JSON string. So dimension 0 of every embedding
// is a large constant, which turns column 0 of the output matrix into a fixed per-token logit bias.
const bias = new Float32Array(vocab.length).fill(-30);
for (let b = 0x20; b < 0x7f; b++) bias[BYTE0 + b] = -8;
bias[byte("\n")] = bias[id("\u2581")] = -12;
bias[id("</tool_call>")] = -5; // too rare for free text, but beats spelling the tag out in bytes
for (const ch of "abcdefghijklmnopqrstuvwxyz") bias[byte(ch)] = 0;
bias[byte('"')] = bias[byte("}")] = bias[byte("]")] = 1;
bias[id(".\n")] = 1;
const embd = noise(EMBD * vocab.length, 0.1);
const output = noise(EMBD * vocab.length, 0.3);
vocab.forEach((_, t) => {
  embd[t * EMBD] = 1;
  output[t * EMBD] = bias[t] / 7.3;
  embd[t * EMBD + 1] = output[t * EMBD + 1] = 0;
});
// A forced tool call only bans the end of the turn: the model must still choose to open the call.
// Dimension 1 marks "finished a sentence or a call": end the turn, or if that is banned, call a tool.
for (const text of [".\n", "</tool_call>"]) embd[id(text) * EMBD + 1] = 1;
output[id("<|im_end|>") * EMBD + 1] = 12;
output[id("<tool_call>") * EMBD + 1] = 8;

const tensors = [
  ["token_embd.weight", [EMBD, vocab.length], embd],
  ["output_norm.weight", [EMBD], ones()],
  ["output.weight", [EMBD, vocab.length], output],
];
for (let l = 0; l < LAYERS; l++) {
  const matrix = (name, a, b) => tensors.push([`blk.${l}.${name}.weight`, [a, b], noise(a * b, 0.03)]);
  for (const name of ["attn_norm", "ffn_norm"]) tensors.push([`blk.${l}.${name}.weight`, [EMBD], ones()]);
  for (const name of ["attn_q", "attn_k", "attn_v", "attn_output"]) matrix(name, EMBD, EMBD);
  matrix("ffn_gate", EMBD, FF);
  matrix("ffn_up", EMBD, FF);
  matrix("ffn_down", FF, EMBD);
}

// GGUF v3, little-endian.
const number = (size, method) => (v) => {
  const b = Buffer.alloc(size);
  b[method](size === 8 ? BigInt(v) : v);
  return b;
};
const u32 = number(4, "writeUInt32LE");
const i32 = number(4, "writeInt32LE");
const f32 = number(4, "writeFloatLE");
const u64 = number(8, "writeBigUInt64LE");
const str = (s) => Buffer.concat([u64(Buffer.byteLength(s)), Buffer.from(s)]);
const TYPES = { u32: [4, u32], i32: [5, i32], f32: [6, f32], bool: [7, (v) => Buffer.from([+v])], str: [8, str] };
const entry = ([key, type, value]) => {
  const [tag, encode] = TYPES[type];
  return Buffer.concat(
    Array.isArray(value)
      ? [str(key), u32(9), u32(tag), u64(value.length), ...value.map((v) => encode(v))]
      : [str(key), u32(tag), encode(value)],
  );
};
const metadata = [
  ["general.architecture", "str", "llama"],
  ["general.name", "str", "tiny-random"],
  ["general.file_type", "u32", 0],
  ["llama.context_length", "u32", CTX],
  ["llama.embedding_length", "u32", EMBD],
  ["llama.block_count", "u32", LAYERS],
  ["llama.feed_forward_length", "u32", FF],
  ["llama.attention.head_count", "u32", HEADS],
  ["llama.attention.head_count_kv", "u32", HEADS],
  ["llama.attention.layer_norm_rms_epsilon", "f32", 1e-5],
  ["llama.rope.dimension_count", "u32", EMBD / HEADS],
  ["tokenizer.ggml.model", "str", "llama"],
  ["tokenizer.ggml.tokens", "str", vocab.map(([t]) => t)],
  ["tokenizer.ggml.scores", "f32", vocab.map(() => 0)],
  ["tokenizer.ggml.token_type", "i32", vocab.map(([, t]) => t)],
  ["tokenizer.ggml.unknown_token_id", "u32", 0],
  ["tokenizer.ggml.bos_token_id", "u32", 1],
  ["tokenizer.ggml.eos_token_id", "u32", id("<|im_end|>")],
  ["tokenizer.ggml.add_bos_token", "bool", false],
  ["tokenizer.ggml.add_space_prefix", "bool", false],
  ["tokenizer.chat_template", "str", TEMPLATE],
];
const pad = (b) => Buffer.concat([b, Buffer.alloc((ALIGN - (b.length % ALIGN)) % ALIGN)]);
const blobs = tensors.map(([, , data]) => pad(Buffer.from(data.buffer)));
let offset = 0;
const infos = tensors.map(([name, dims], i) => {
  const info = Buffer.concat([str(name), u32(dims.length), ...dims.map((d) => u64(d)), u32(0 /* F32 */), u64(offset)]);
  offset += blobs[i].length;
  return info;
});
const header = Buffer.concat([
  Buffer.from("GGUF"),
  u32(3),
  u64(tensors.length),
  u64(metadata.length),
  ...metadata.map(entry),
  ...infos,
]);

/** The bytes of a GGUF file, the same every time. */
export const TINY_MODEL = Buffer.concat([pad(header), ...blobs]);
