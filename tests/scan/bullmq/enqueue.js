// Leaves a job in each of BullMQ's states. Arguments: the port of a Redis on this machine, and a prefix.
import { FlowProducer, Queue, Worker } from "bullmq";

const options = { connection: { host: "127.0.0.1", port: Number(process.argv[2]) }, prefix: process.argv[3] };
const mail = new Queue("mail", options);
const worker = new Worker("mail", null, options);
const user = { user: 1 };

await mail.add("completed", user);
await (await worker.getNextJob("token")).moveToCompleted("sent", "token", false);
await mail.add("failed", user);
await (await worker.getNextJob("token")).moveToFailed(new Error("bounced"), "token", false);
const deduplication = { id: "one", keepLastIfActive: true };
await mail.add("active", user, { deduplication });
await worker.getNextJob("token");
await mail.add("duplicate", user, { deduplication });

await mail.add("waiting", user, { timestamp: 1700000000000 });
await mail.add("waiting", { user: "ann" }, { jobId: "custom-id" });
await mail.add("prioritized", user, { priority: 5 });
await mail.add("delayed", user, { delay: 3600000 });
await mail.upsertJobScheduler("yearly", { pattern: "0 0 1 1 *" }, { name: "scheduled", data: user });

const flows = new FlowProducer(options);
const child = { name: "child", queueName: "paused", data: user };
await flows.add({ name: "parent", queueName: "mail", data: user, children: [child] });
const paused = new Queue("paused", options);
await paused.pause();
const empty = new Queue("empty", options);
await (await empty.add("removed", user)).remove();
process.exit(0);
