// The interface that hides the differences between A2A 1.0 and 0.3.
import type {
  CancelTaskRequest,
  GetTaskRequest,
  SendMessageRequest,
  SendMessageResponse,
  StreamResponse,
  SubscribeToTaskRequest,
  Task,
} from "@a2a-js/sdk";

export interface RpcRequest {
  method: string;
  params: unknown;
}

type Encode<Request> = (request: Request) => RpcRequest | Promise<RpcRequest>;

export interface ProtocolCodec {
  encode: {
    send: Encode<SendMessageRequest>;
    stream: Encode<SendMessageRequest>;
    subscribe: Encode<SubscribeToTaskRequest>;
    get: Encode<GetTaskRequest>;
    cancel: Encode<CancelTaskRequest>;
  };
  /** Each decoder validates a result's shape, then passes it to the SDK's codec. */
  decode: {
    reply(result: unknown): SendMessageResponse;
    event(result: unknown): StreamResponse;
    task(result: unknown): Task;
  };
}
