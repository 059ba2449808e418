import { BroadcastChannel, isMainThread } from "node:worker_threads";
import { failedTail } from "../entries.ts";
import type { FailedModel } from "../protocol.gen.ts";
import type { OmpApi } from "./omp-types.ts";

const channelName = "pi-valet.workers";

/** A subagent that OMP runs in a worker thread cannot wait for its quota. The main thread hears of its failure, to say so. */
export function watchWorkers(on: OmpApi["on"], failedInWorker: (failed: FailedModel) => void): void {
	if (isMainThread) {
		let channel: BroadcastChannel | undefined;
		on("session_start", (_, ctx) => {
			if (ctx.agent && ctx.agent.kind !== "main") return;
			channel ??= new BroadcastChannel(channelName);
			channel.onmessage = (event) => failedInWorker((event as { data: FailedModel }).data);
			channel.unref();
		});
		on("session_shutdown", () => {
			channel = void channel?.close();
		});
		return;
	}
	on("agent_end", ({ willContinue }, ctx) => {
		const failed = !willContinue && failedTail(ctx.sessionManager)?.message;
		if (!failed) return;
		const model = { provider: failed.provider ?? "", id: failed.model ?? "" };
		const channel = new BroadcastChannel(channelName);
		channel.postMessage({ model, error: failed.errorMessage ?? "", at: new Date().toISOString() });
		channel.close();
	});
}
