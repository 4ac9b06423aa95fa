// What differs between the versions of A2A.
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

export interface Dialect {
  encode: {
    send: Encode<SendMessageRequest>;
    stream: Encode<SendMessageRequest>;
    subscribe: Encode<SubscribeToTaskRequest>;
    get: Encode<GetTaskRequest>;
    cancel: Encode<CancelTaskRequest>;
  };
  /** Each checks a result's shape, then hands it to the SDK's codec. */
  decode: {
    reply(result: unknown): SendMessageResponse;
    event(result: unknown): StreamResponse;
    task(result: unknown): Task;
  };
}
