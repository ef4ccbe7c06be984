// The types of BullMQ that carry a job's data.

export class Job<Data = any, Result = any, Name extends string = string> {
  data: Data;
  name: Name;
  id: string;
}
export type { Job as SandboxedJob };
export type Processor<Data = any, Result = any, Name extends string = string> = (job: Job<Data, Result, Name>, token?: string) => any;

export class Worker<Data = any, Result = any, Name extends string = string> {
  constructor(queue: string, handler?: Processor<Data, Result, Name> | string, options?: any);
}
export class Queue<Data = any, Result = any, Name extends string = string> {
  constructor(name: string, options?: any);
  name: string;
}
export class FlowProducer {
  constructor(options?: any);
}
