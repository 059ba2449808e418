import { failedTail } from "./entries.ts";
import type { Host, HostModel } from "./hosts/host.ts";
import type { Frame, Link } from "./link.ts";
import type { Complete, Completed, Events, NameSet, Notify, Retried, Retry, SetName } from "./protocol.gen.ts";
import { fetchUsage, identify } from "./usage.ts";
import type { Shared } from "./valet.ts";

const footerKey = "pi-valet";
/** During a wait nothing else would show that the engine has hung. */
const pingMs = 20_000;

/** Performs one engine's effects on one session. */
export class Effector {
	/** What to show instead of taking input. */
	held?: string;
	private readonly host: Host;
	private readonly link: Link;
	private readonly shared: Shared;
	private readonly calls = new Map<number, AbortController>();
	private ping?: NodeJS.Timeout;
	/** Kept, because the footer must be cleared even when Pi has disposed of the session's context. */
	private footerUi?: Host["ctx"]["ui"];
	private stopped = false;

	constructor(host: Host, link: Link, shared: Shared) {
		this.host = host;
		this.link = link;
		this.shared = shared;
	}

	stop(): void {
		this.stopped = true;
		this.held = undefined;
		for (const call of this.calls.values()) call.abort();
		if (this.ping) this.footer("");
	}

	async perform({ method, params, seq }: Frame): Promise<void> {
		const { host } = this;
		// The engine must have seen every event, or it may be acting against the user's latest word.
		const current = (): boolean => seq === this.link.seq;
		switch (method) {
			case "Notify":
				return this.notify(params);
			case "Footer":
				return this.footer(params.text);
			case "Append":
				return host.pi.appendEntry(params.customType, params.data);
			case "Complete":
				return this.answer("Completed", await this.complete(params));
			case "Cancel":
				return this.calls.get(params.id)?.abort();
			case "SetName":
				return this.answer("NameSet", { id: params.id, result: this.setName(params, current()), ...host.name() });
			case "HostTitler":
				return host.allowTitler(params.on);
			case "Identify":
				return this.answer("Identified", await identify(host));
			case "FetchUsage":
				return this.answer("UsageFetched", { replies: await fetchUsage(host, params) });
			case "Retry":
				return this.answer("Retried", { result: await this.retry(params, current).catch(() => "refused" as const) });
			case "Hold":
				this.held = params.text;
				return;
			case "Reload":
				await host.reload();
				// Another extension may have cancelled the switch. Input then stays held, which is the safe side.
				return this.stopped ? this.shared.owner?.session?.finishTakeover(params.notice) : undefined;
		}
	}

	notify({ text, level }: Notify): void {
		if (this.host.ctx.hasUI) this.host.ctx.ui.notify(text, level);
		else process.stderr.write(`${text}\n`);
	}

	private answer<M extends keyof Events>(method: M, params: Events[M]): void {
		if (!this.stopped) this.link.post(method, params);
	}

	private footer(text: string): void {
		clearInterval(this.ping);
		this.ping = text ? setInterval(() => this.link.post("Ping", {}), pingMs).unref() : undefined;
		this.footerUi ??= this.host.ctx.ui;
		this.footerUi.setStatus(footerKey, text || undefined);
	}

	private setName({ name, expect, record }: SetName, current: boolean): NameSet["result"] {
		this.host.adoptOutsideName?.();
		if (this.host.name().name !== expect) return "taken";
		if (!current) return "stale";
		// The record goes first: a name without one would pass for the user's.
		this.host.pi.appendEntry(record.customType, record.data);
		this.host.setName(name);
		return "set";
	}

	private async retry({ failureId, model }: Retry, current: () => boolean): Promise<Retried["result"]> {
		const { ctx } = this.host;
		if (!current()) return "stale";
		if (!ctx.isIdle()) return "busy";
		const sameModel = !model || (model.provider === ctx.model?.provider && model.id === ctx.model?.id);
		if (!sameModel || failedTail(ctx.sessionManager) !== failureId) return "moved";
		return this.host.retry(() => current() && !this.stopped);
	}

	private async complete(request: Complete): Promise<Completed> {
		const { id } = request;
		const model = this.firstUsable(request);
		const result = { id, model: { provider: model?.provider ?? "", id: model?.id ?? "" }, text: "", truncated: false };
		if (!model) return { ...result, error: "no model is available" };
		const call = new AbortController();
		this.calls.set(id, call);
		try {
			const reply = await this.host.complete(model, request, { signal: call.signal, headers: this.headersFor(model) });
			if (reply.stopReason === "error" || reply.stopReason === "aborted") throw new Error(reply.errorMessage);
			if (!this.stopped && !this.held) this.host.recordUsage(reply);
			const text = reply.content.map((block) => (block.type === "text" ? block.text : "")).join("");
			return { ...result, text, truncated: reply.stopReason === "length" };
		} catch (error) {
			return { ...result, error: (error as Error).message || "the request failed" };
		} finally {
			this.calls.delete(id);
		}
	}

	private firstUsable({ models }: Complete): HostModel | undefined {
		const { model: selected, modelRegistry } = this.host.ctx;
		for (const { provider, id } of models) {
			if (provider === selected?.provider && id === selected.id) return selected;
			// OMP's lookup also answers to near misses, which the user did not choose.
			const found = modelRegistry.find(provider, id);
			if (found?.id === id && modelRegistry.hasConfiguredAuth(found)) return found;
		}
		return undefined;
	}

	/** OpenCode refuses requests without the headers that a host adds only in its main loop. */
	private headersFor({ provider, baseUrl }: HostModel): Record<string, string> {
		const isOpenCode = /^opencode(-go|-zen)?$/.test(provider) || /^https?:\/\/opencode\.ai([:/]|$)/.test(baseUrl ?? "");
		if (!isOpenCode) return {};
		return { "x-opencode-session": this.host.ctx.sessionManager.getSessionId(), "x-opencode-client": "pi" };
	}
}
