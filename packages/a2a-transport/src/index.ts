export { fetchAgentCard } from "./card.ts";
export { cancelTask, getTask, sendMessage, streamMessage, subscribeToTask } from "./client.ts";
export { TransportError, type TransportErrorKind } from "./errors.ts";
export { StrictTransportFactory } from "./factory.ts";
export type { CallOptions, CardSource, Decoded, Interceptor, Peer } from "./types.ts";
