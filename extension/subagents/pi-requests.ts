import { mkdirSync, watch } from "node:fs";
import { lacking } from "../hosts/host.ts";
import { agent, loadAi } from "../hosts/pi-packages.ts";
import { wrap } from "../hosts/wrap.ts";
import { inStateFolder } from "../lock.ts";
import { type Missing, type Parent, waitsFolder } from "../protocol.gen.ts";
import { shared } from "../shared.ts";
import { isRunner } from "../started-by.ts";
import { newLink } from "../valet.ts";
import { type Options, Relay } from "./relay.ts";
import type { Request } from "./request-wait.ts";

// Pi's subagent packages run their subagents as sessions of Pi's SDK, which may load no extension. All their requests
// come by the parent's providers though, so that is where they wait.

type Stream = Pi.AssistantMessageEventStream;
type Send = (model: Pi.Model, context: { messages: Request["messages"] }, options?: AgentOptions) => Stream;

type Registry = Pi.ExtensionContext["modelRegistry"];
interface Runtime {
	streamSimple: Send;
}

/** Marks a request that has passed through a relay already. */
const watched = Symbol.for("pi-valet.watched");

interface AgentOptions extends Options {
	sessionId?: string;
	maxTokens?: number;
	/** Only a request of an agent's loop has this. */
	convertToLlm?: unknown;
	[watched]?: true;
}

/** Other extensions run sessions too, to summarise or to remember, and the agent may be waiting for those. */
function hasSubagentTool(pi: Pi.ExtensionAPI): boolean {
	return (pi.getAllTools?.() ?? []).some(
		({ name, description, sourceInfo }) =>
			sourceInfo?.source !== "builtin" && /agent|delegat/i.test(`${name} ${description}`),
	);
}

export function missingForSubagents(pi: Pi.ExtensionAPI, ctx: Pi.ExtensionContext): Missing[] {
	const calls = ["runtime.streamSimple", "getProvider", "getRegisteredProviderIds", "getRegisteredNativeProvider"];
	if (!pi.getAllTools) return lacking("waitInRequests", pi, "getAllTools");
	return hasSubagentTool(pi) ? lacking("waitInRequests", ctx, ...calls.map((call) => `modelRegistry.${call}`)) : [];
}

/** Does nothing unless there is a tool that starts subagents. `runnersParent` is the session that has started a runner. */
export function relaySubagentsRequests(
	pi: Pi.ExtensionAPI,
	on: Pi.ExtensionAPI["on"],
	runnersParent: () => Parent | undefined,
): void {
	let installed = false;
	const install = async (_: unknown, ctx: Pi.ExtensionContext): Promise<void> => {
		const state = shared();
		if (installed || !(isRunner || state.unwrapRequests || hasSubagentTool(pi))) return;
		installed = true;
		if (missingForSubagents(pi, ctx).length > 0) return;
		const { modelRegistry: registry, cwd } = ctx;
		const parentOf = (sessionId: string): Parent | undefined => {
			if (isRunner) return runnersParent();
			const { owner } = shared();
			const main = owner?.sessionManager as { getSessionId(): string } | undefined;
			return main?.getSessionId() === sessionId ? undefined : owner?.session?.asParent?.();
		};
		const { createAssistantMessageEventStream: newStream } = await loadAi();
		const relayed =
			(send: Send): Send =>
			(model, context, options) => {
				const { sessionId, convertToLlm, maxTokens } = options ?? {};
				// Titles, summaries and requests that keep a cache warm are no agent's work.
				const isAgents =
					sessionId && convertToLlm && maxTokens !== 1 && !options?.[watched] && model.api !== "pi-virtual";
				const parent = isAgents ? parentOf(sessionId) : undefined;
				if (!parent || !sessionId) return send(model, context, options);
				const out = newStream();
				const relay = new Relay(
					{ registry, parent, cwd, sessionId, model, messages: context.messages },
					options ?? {},
					out,
				);
				void relay.run(
					(again) => send(model, context, { ...again, [watched]: true }),
					() => newLink({ kind: "pi", version: agent.VERSION ?? "", agentDir: agent.getAgentDir() }),
				);
				return out;
			};
		if (!state.unwrapRequests && !isRunner) watchWaits();
		state.unwrapRequests ??= new WeakMap();
		const { runtime } = registry as unknown as { runtime: Runtime };
		for (const [target, wrapIt] of [
			[runtime, () => wrapRuntime(runtime, relayed)],
			[registry, () => lendProviders(registry, relayed)],
		] as const) {
			state.unwrapRequests.get(target)?.();
			state.unwrapRequests.set(target, wrapIt());
		}
	};
	on("session_start", install);
	// An extension may add its tools later.
	on("agent_start", install);
}

/** For the subagents that share their parent's providers. */
function wrapRuntime(runtime: Runtime, relayed: (send: Send) => Send): () => void {
	return wrap(runtime, "streamSimple", (call, ...request) => relayed(call as Send)(...request));
}

/**
 * For those that get copies of the providers which extensions have registered: every provider in use is shown as one
 * of these. Registering them in earnest would change the parent's, and be undone by the next extension that does so.
 */
function lendProviders(registry: Registry, relayed: (send: Send) => Send): () => void {
	const undo = [
		wrap(registry, "getRegisteredProviderIds", (call) => [
			...new Set([...(call() as string[]), ...registry.getAvailable().map(({ provider }) => provider)]),
		]),
		wrap(registry, "getRegisteredNativeProvider", (call, id) => {
			const provider = (call() ?? registry.getProvider(id)) as Runtime | undefined;
			const streamSimple = provider && relayed(provider.streamSimple.bind(provider));
			return provider && Object.assign(Object.create(provider), provider, { streamSimple });
		}),
	];
	return () => undo.forEach((unwrap) => void unwrap());
}

/** A subagent in the background may start to wait while its parent is idle, and has no timer. */
function watchWaits(): void {
	const folder = inStateFolder(waitsFolder);
	mkdirSync(folder, { recursive: true, mode: 0o700 });
	watch(folder, { persistent: false }, () => shared().owner?.session?.subagentHasNews?.()).on("error", (error) =>
		shared().owner?.session?.fault?.("the list of waits", error),
	);
}
