/**
 * A scripted model and in-memory adapters for your tests, and the contracts that an adapter of your own must pass.
 * @module
 */

export { MemoryConversationStore } from "../adapters/in-memory/memory-conversation-store.js";
export { MemoryFileSystem } from "../adapters/in-memory/memory-file-system.js";
export {
  type BranchingScript,
  type Script,
  type ScriptedReply,
  scriptedModel,
} from "../adapters/models/scripted/scripted-model.js";
export type { ContractCase } from "./contracts/contract-case.js";
export { conversationStoreContract } from "./contracts/conversation-store-contract.js";
export { type FileSystemSubject, fileSystemContract } from "./contracts/file-system-contract.js";
export { type TaskExecutorSubject, taskExecutorContract } from "./contracts/task-executor-contract.js";
