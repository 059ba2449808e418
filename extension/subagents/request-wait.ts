import { randomUUID } from "node:crypto";
import { type Entry, slim } from "../entries.ts";
import { type ModelSource, nameOf } from "../hosts/host.ts";
import { type Frame, type Link, type Listener, longestDecisionMs } from "../link.ts";
import type { Opened, Parent, Settled } from "../protocol.gen.ts";
import { shared } from "../shared.ts";
import { fetchUsage, identify } from "../usage/fetch.ts";
import { PiLogins } from "../usage/pi-logins.ts";

/** What is known of a subagent from one of its requests. */
export interface Request {
	registry: Pi.ExtensionContext["modelRegistry"];
	parent: Parent;
	cwd: string;
	sessionId: string;
	model: Pi.Model;
	messages: { role: string; timestamp?: number; usage?: { totalTokens?: number } }[];
}

const longestClosingMs = 2000;
/** Nothing else would show that the engine has hung, or keep a process alive that has only this request. */
const pingMs = 10_000;

/** Shows one refused request to an engine of its own, as a subagent whose turn has failed. */
export class RequestWait implements Listener {
	/** Whether the engine has taken the refusal for a limit, and whether it went on to wait for that. */
	isLimit = false;
	hasWaited = false;
	private readonly request: Request;
	private readonly link: Link;
	private readonly source: ModelSource;
	private readonly ping: NodeJS.Timeout;
	private keepOpen = false;
	/** Is set while the request waits. */
	private refusal?: { message: object; settled: Settled; decide(sendAgain: boolean): void };

	constructor(request: Request, link: Link) {
		this.request = request;
		this.link = link;
		const { registry, model, sessionId, messages } = request;
		const tokens = messages.findLast(({ usage }) => usage?.totalTokens)?.usage?.totalTokens ?? 0;
		this.source = {
			logins: new PiLogins({ modelRegistry: registry }),
			models: () => [],
			ctx: {
				model,
				getContextUsage: () => ({ tokens }),
				sessionManager: { getSessionId: () => sessionId, getLeafId: () => null, getEntry: () => undefined },
			},
		};
		this.ping = setInterval(() => link.post("Ping", {}), pingMs);
		link.listener = this;
		link.start();
		this.open(false);
	}

	/** Resolves with true when the request is to be sent again, and with false if it is to fail. */
	refused(message: object, settled: Settled): Promise<boolean> {
		return new Promise((resolve) => {
			const decide = (sendAgain: boolean): void => {
				this.refusal = undefined;
				resolve(sendAgain);
			};
			this.refusal = { message, settled, decide };
			this.settle(message, settled);
		});
	}

	answering(): void {
		this.link.post("Output", {});
	}

	/** The wait is over once the provider has taken the request, whatever becomes of its reply. */
	answered(): void {
		this.settle({ role: "assistant", stopReason: "stop" }, { headers: {} });
	}

	async close(): Promise<void> {
		this.refusal?.decide(false);
		this.link.post("Closed", {});
		await this.link.drained(longestClosingMs);
		clearInterval(this.ping);
		this.link.listener = undefined;
		this.link.stop();
	}

	async perform({ method, params, seq }: Frame): Promise<void> {
		const { link, refusal } = this;
		if (method === "Identify") link.post("Identified", await identify(this.source, params));
		else if (method === "FetchUsage") link.post("UsageFetched", await fetchUsage(this.source, params));
		else if (method === "Footer") this.hasWaited ||= Boolean(params.waiting);
		else if (method === "KeepOpen") {
			this.keepOpen = params.on;
			this.isLimit ||= params.on;
			if (!params.on) refusal?.decide(false);
		} else if (method === "Retry" && refusal && seq === link.seq) {
			link.post("Retried", { result: "accepted" });
			link.post("Started", {});
			refusal.decide(true);
		} else if (method === "Retry") link.post("Retried", { result: "stale" });
	}

	restarted(): void {
		this.keepOpen = false;
		this.open(true);
		if (this.refusal) this.settle(this.refusal.message, this.refusal.settled);
	}

	failed(message: string): void {
		this.fault("a subagent's wait", message);
	}

	fault(where: string, error: unknown): void {
		shared().owner?.session?.fault?.(where, error);
		this.refusal?.decide(false);
	}

	private get using(): Pick<Opened, "model" | "thinking"> {
		return { model: nameOf(this.request.model), thinking: "" };
	}

	private open(restarted: boolean): void {
		const { sessionId, cwd, parent, messages } = this.request;
		const startedAt = messages.findLast(({ role }) => role === "user")?.timestamp ?? Date.now();
		this.link.epoch++;
		this.link.post("Opening", {});
		this.link.post("Opened", {
			...{ sessionId, cwd, parent, restarted, mode: "print", createdAt: new Date(startedAt).toISOString() },
			...{ requestOnly: true, missing: [], guards: { tools: [] }, ...this.using },
		} as unknown as Opened);
	}

	private settle(message: object, settled: Settled): void {
		const entry = { type: "message", id: randomUUID(), timestamp: new Date().toISOString(), message };
		this.link.post("Entries", { lines: [slim(entry as Entry)], ...this.using });
		this.link.post("Settled", settled);
		const { refusal } = this;
		// An engine that sees no limit in a failure says nothing.
		void this.link
			.drained(longestDecisionMs)
			.then(() => !this.keepOpen && this.refusal === refusal && refusal?.decide(false));
	}
}
