// Leaves a repeatable job of BullMQ 5, which has no template. Argument: the port of a Redis on this machine.
import { Queue } from "bullmq5";

const mail = new Queue("mail", { connection: { host: "127.0.0.1", port: Number(process.argv[2]) } });
await mail.add("digest", { user: 1 }, { repeat: { pattern: "0 0 1 1 *" } });
await mail.add("digest", { user: 2 }, { repeat: { every: 86400000, key: "daily" } });
process.exit(0);
