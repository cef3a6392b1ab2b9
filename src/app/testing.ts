/**
 * A scripted model and in-memory adapters for your tests, and the contracts that an adapter of your own must pass.
 * @module
 */
export type { ContractCase } from "../adapters/contracts/contract-case.js";
export { conversationStoreContract } from "../adapters/contracts/conversation-store-contract.js";
export { type FileSystemSubject, fileSystemContract } from "../adapters/contracts/file-system-contract.js";
export { type TaskExecutorSubject, taskExecutorContract } from "../adapters/contracts/task-executor-contract.js";
export { MemoryConversationStore } from "../adapters/memory/memory-conversation-store.js";
export { MemoryFileSystem } from "../adapters/memory/memory-file-system.js";
export {
  type BranchingScript,
  type Script,
  type ScriptedReply,
  scriptedModel,
} from "../adapters/memory/scripted-model.js";
