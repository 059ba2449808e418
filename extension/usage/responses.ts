import type { Settled, UsageSeen } from "../protocol.gen.ts";
import { describeLogin, ownerInResponse } from "./identity.ts";
import type { Logins } from "./logins.ts";
import { matching, pick, planOf, withoutSecrets } from "./plan.ts";
import { plans, refusalHeaders } from "./plans.gen.ts";

/** What the last refused request said of its reset. */
export type Refusal = Pick<Settled, "headers" | "resetsAt">;

/** Figures and refusals come before any output. */
const firstEvents = 32;

type Headers = Record<string, string>;
type StreamEvent = { type?: string; headers?: Headers; error?: { resets_at?: number } } | null | undefined;

/** Reads what comes with the provider's responses. Returns a function that gives the current run's last refusal. */
export function watchResponses(
	on: Pi.ExtensionAPI["on"],
	loginsIn: (ctx: Pi.ExtensionContext) => Logins,
	report: (seen: UsageSeen) => void,
): () => Refusal {
	let refusal: Refusal = { headers: {} };
	let lastShared = "";
	let runs = 0;
	const usageEvents = new Set(plans.flatMap(({ liveEvent }) => liveEvent ?? []));

	/** The login is looked up on the side, so that the response never waits for it. */
	const share = (ctx: Pi.ExtensionContext, figures: Omit<UsageSeen, "login">, all: Headers = {}): void => {
		const { model } = ctx;
		// Most responses repeat the figures. Once a minute is enough to keep those fresh.
		const minute = Math.floor(Date.now() / 60_000);
		// The login may have changed between two runs, unless the response names the same owner.
		const ownerOrRun = all[planOf(model?.provider)?.ownerHeader ?? ""] ?? runs;
		const news = JSON.stringify([ctx.sessionManager.getSessionId?.(), ownerOrRun, model?.id, figures, minute]);
		if (news === lastShared && !figures.refused) return;
		lastShared = news;
		const logins = loginsIn(ctx);
		// The user has been told already of a host that cannot name its login.
		if (!model || logins.missing().some(({ ability }) => ability === "readLogin")) return;
		const owner = ownerInResponse(logins, model.provider, (name) => all[name]);
		// Only a session that has gone can make the report throw, and a throw from here would end the host.
		describeLogin(logins, model)
			.then((login) => report({ ...figures, login, owner }))
			.catch(() => {});
	};
	const shareHeaders = (ctx: Pi.ExtensionContext, all: Headers, refused: boolean): void => {
		const pattern = planOf(ctx.model?.provider)?.liveHeaders;
		const headers = pattern ? matching(pattern, all) : {};
		if (Object.keys(headers).length > 0) share(ctx, { headers, refused }, all);
	};

	on("agent_start", () => {
		refusal = { headers: {} };
		runs++;
	});
	on("after_provider_response", ({ status, headers }, ctx) => {
		refusal = { headers: status === 429 ? matching(refusalHeaders, headers) : {} };
		shareHeaders(ctx, headers, status >= 400);
	});
	// Over WebSocket, Codex states its usage and its reset only in events.
	watchFirstEvents(on, ({ data, provider }, ctx) => {
		const event = data as StreamEvent;
		if (event?.type === "error") {
			const headers = event.headers ?? {};
			refusal = { headers: matching(refusalHeaders, headers), resetsAt: Number(event.error?.resets_at) || undefined };
			shareHeaders(ctx, headers, true);
		} else if (usageEvents.has(event?.type ?? "") && provider === ctx.model?.provider) {
			share(ctx, { event: withoutSecrets(pick(event, planOf(provider)?.liveEventKeep)) });
		}
	});
	return () => refusal;
}

/** Pi awaits a stream handler for every chunk, so ours is taken off once a reply is well under way. */
function watchFirstEvents(
	on: Pi.ExtensionAPI["on"],
	handle: (event: Pi.ProviderStreamEvent, ctx: Pi.ExtensionContext) => void,
): void {
	let seen = 0;
	const watch = (): (() => void) | undefined =>
		on("provider_stream_event", (event, ctx) => {
			handle(event, ctx);
			if (++seen === firstEvents) remove?.();
		});
	// A host that cannot remove a handler has no such event either.
	let remove = watch();
	on("message_end", () => {
		if (remove && seen >= firstEvents) remove = watch();
		seen = 0;
	});
}
