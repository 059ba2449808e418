import type { AssistantMessage } from "@earendil-works/pi-ai";
import * as ai from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import {
	type Complete,
	commands,
	type Guards,
	type OtherCommand,
	type Retried,
	type SessionName,
} from "../protocol.gen.ts";
import type { Valet } from "../valet.ts";
import type { CallOptions, Host, HostModel, Logins } from "./host.ts";
import type { OmpAi, OmpApi, OmpContext, OmpSession } from "./omp-types.ts";
import { Postponed } from "./postponed.ts";

const ownCommands = commands.filter(({ piOnly }) => !piOnly);
/** Set when the user, not we, turned OMP's titler off. */
const titlerWasOff = process.env.PI_NO_TITLE;

/** Translates OMP's events. One copy of the extension serves all of a process's sessions; each subagent loads its own. */
export function attach(pi: ExtensionAPI, valet: Valet): void {
	const omp = pi as unknown as OmpApi;
	let host: OmpHost | undefined;
	let unwatchName: (() => void) | undefined;
	/** What was last typed in the terminal, which may turn out to be a command. */
	let typed: { text: string; queued: boolean } | undefined;
	/** What last reached the session as a prompt, in any mode, and what an extension last sent. */
	const heard: Heard = {};
	let running = false;
	let retryCancelled = false;

	// OMP builds its completion list before any session starts.
	for (const command of ownCommands) valet.register(pi, command);

	const open = (_: unknown, ctx: OmpContext): void => {
		const agent = omp.pi.AgentRegistry.global()
			.list()
			.find(({ session }) => session?.sessionManager === ctx.sessionManager);
		if ((ctx.agent?.kind ?? agent?.kind ?? "main") !== "main") return;
		const opened = new OmpHost(pi, ctx, agent?.session ?? undefined);
		if (!host && agent?.session) overhearPrompts(agent.session, heard);
		host = opened;
		running = false;
		unwatchName?.();
		unwatchName = ctx.sessionManager.onSessionNameChanged(() => {
			const name = opened.name();
			if (!name.hostAuto || name.name !== opened.ownName) valet.session?.tell("Renamed", name);
		});
		valet.open(opened);
	};
	omp.on("session_start", open);
	omp.on("session_switch", open);
	omp.on("session_branch", open);
	omp.on("session_shutdown", () => valet.close());
	omp.on("session_tree", () => valet.session?.navigated());
	const obstructed = (): void => valet.session?.tell("Obstructed", {});
	omp.on("session_compact", () => {
		valet.session?.tell("Compacted", {});
		obstructed();
	});
	omp.on("user_bash", obstructed);
	omp.on("user_python", obstructed);
	omp.on("input", async ({ text }, ctx) => {
		typed = { text, queued: !ctx.isIdle() };
		return { handled: await valet.session?.holds(text) };
	});
	omp.on("before_agent_start", async ({ prompt }, ctx) => {
		if (host?.instructions === "gathering" && prompt === "") return;
		// Outside the terminal there is no input event to hold.
		if (await valet.session?.holds(prompt)) return ctx.abort();
		host?.prompted();
		const raw = typed?.text ?? heard.prompt;
		// A queued message has this event too, in the middle of a run.
		const aside = running || prompt === heard.sendUserMessage || (typed?.queued ?? false);
		valet.session?.tell("Input", { slash: raw?.startsWith("/") ? raw : undefined, aside });
		typed = heard.prompt = heard.sendUserMessage = undefined;
	});
	omp.on("agent_start", () => {
		running = true;
		retryCancelled = false;
		valet.session?.tell("Started", {});
	});
	omp.on("message_update", () => {
		if (!host?.awaitsOutput) return;
		host.awaitsOutput = false;
		valet.session?.tell("Output", {});
	});
	omp.on("message_end", () => valet.session?.messageEnded());
	omp.on("auto_retry_end", ({ finalError }) => {
		retryCancelled = finalError === "Retry cancelled";
	});
	omp.on("agent_end", ({ willContinue }) => {
		running = false;
		return willContinue ? undefined : valet.session?.settled({ headers: {}, stopped: retryCancelled });
	});
}

type Heard = { prompt?: string; sendUserMessage?: string };

/** No event says that an extension sent a prompt, nor, outside the terminal, that it named a template. The calls pass through unchanged. */
function overhearPrompts(session: OmpSession, heard: Heard): void {
	for (const method of ["prompt", "sendUserMessage"] as const) {
		const original = session[method];
		if (!original) continue;
		session[method] = (content, ...rest) => {
			heard[method] = Array.isArray(content) ? content.flatMap(({ text }) => text ?? []).join("\n") : content;
			return original.call(session, content, ...rest);
		};
	}
}

/** OMP runs the last tools again if they all failed. It decides that before its first await, and so sees one success. */
function retryWithoutReplay(session: OmpSession): Promise<boolean> | undefined {
	const last = session.messages.findLast(({ role }) => role === "toolResult");
	if (!last?.isError) return session.retry?.();
	last.isError = false;
	try {
		return session.retry?.();
	} finally {
		last.isError = true;
	}
}

class OmpHost implements Host {
	readonly kind = "omp";
	readonly canRetry: boolean;
	readonly agentDir: string;
	readonly pi: ExtensionAPI;
	readonly ctx: OmpContext;
	ownName?: string;
	awaitsOutput = false;
	/** What other extensions add to the system prompt lasts from one prompt to the next, so a reopened session has none. */
	instructions: "missing" | "gathering" | "present" = "missing";
	private readonly postponed = new Postponed();
	private readonly session?: OmpSession;

	constructor(pi: ExtensionAPI, ctx: OmpContext, session: OmpSession | undefined) {
		this.pi = pi;
		this.ctx = ctx;
		this.session = session;
		this.canRetry = typeof session?.retry === "function";
		this.agentDir = (pi as unknown as OmpApi).pi.getAgentDir();
	}

	name(): SessionName {
		return { name: this.pi.getSessionName() ?? "", hostAuto: this.ctx.sessionManager.titleSource === "auto" };
	}

	/** The public call would mark the name as the user's. This one refuses to replace theirs until it is relabelled. */
	setName(name: string): void {
		const manager = this.ctx.sessionManager;
		if (manager.titleSource === "user") manager.restoreState({ ...manager.captureState(), titleSource: "auto" });
		this.ownName = name;
		// OMP reports a failure to write its session itself.
		manager.setSessionName(name, "auto", "pi-valet").catch(() => {});
	}

	allowTitler(on: boolean): void {
		process.env.PI_NO_TITLE = on ? (titlerWasOff ?? "") : "1";
	}

	guards(): Guards {
		return {
			tools: this.pi.getActiveTools(),
			approvalMode: this.session?.settings.get("tools.approvalMode"),
			planning: this.session?.getPlanModeState?.()?.enabled,
			extensions: this.session?.extensionRunner.extensions?.map(({ path }) => path),
		};
	}

	/** getCommands would hide a command that shares its name with one of ours. */
	otherCommands(): OtherCommand[] {
		return (this.session?.extensionRunner.extensions ?? [])
			.filter((extension) => !ownCommands.every(({ name }) => extension.commands.has(name)))
			.flatMap(({ path, commands }) => [...commands.keys()].map((name) => ({ name, path })));
	}

	async logins(model: HostModel): Promise<Logins> {
		const { authStorage } = this.ctx.modelRegistry;
		await authStorage.pollExternalChanges?.();
		// isUsingOAuth is true under --api-key too.
		const origin = authStorage.keys?.source(model.provider) ?? authStorage.getCredentialOrigin?.(model.provider);
		const accounts = this.rotates(model) ? await authStorage.getOAuthAccesses?.(model.provider) : undefined;
		const found = accounts?.map(({ accessToken }) => accessToken) ?? [await this.apiKey(model)];
		const tokens = found.filter((token) => token !== undefined);
		if (origin?.kind === "oauth" && tokens.length === 0) throw new Error("no token");
		const subscription = origin?.kind === "oauth" || Boolean(tokens[0]?.startsWith("sk-ant-oat"));
		return { subscription, tokens, baseUrl: model.baseUrl };
	}

	async complete(model: HostModel, request: Complete, options: CallOptions): Promise<AssistantMessage> {
		const { clampThinkingLevel, completeSimple } = ai as unknown as OmpAi;
		const level = clampThinkingLevel(model, request.thinking);
		// The level "off" would turn Claude's thinking on.
		const thinking = level === "off" ? { disableReasoning: true } : { reasoning: level };
		const messages = [{ role: "user", content: request.user, timestamp: Date.now() }];
		return completeSimple(
			model,
			{ systemPrompt: [request.system], messages },
			{
				...options,
				...thinking,
				apiKey: await this.apiKey(model),
				maxTokens: request.maxTokens,
				cacheRetention: "none",
			},
		);
	}

	recordUsage({ api, provider, model, usage, stopReason }: AssistantMessage): void {
		const manager = this.ctx.sessionManager;
		const owner = { sessionId: manager.getSessionId(), parentId: manager.getLeafId() };
		manager.appendModelUsage?.({ purpose: "title", api, provider, model, usage, stopReason }, owner);
	}

	async retry(stillWanted: () => boolean): Promise<Retried["result"]> {
		const { session, ctx } = this;
		if (ctx.model && this.rotates(ctx.model)) await this.refreshAccountRanking().catch(() => {});
		if (this.instructions === "missing") await this.gatherInstructions();
		if (!stillWanted()) return "stale";
		if (!ctx.isIdle() || session?.isCompacting || session?.isRetrying) return "busy";
		this.awaitsOutput = true;
		return session && (await retryWithoutReplay(session)) ? "accepted" : "refused";
	}

	async reload(): Promise<void> {
		await this.session?.extensionRunner.createCommandContext().reload();
	}

	async moveTo(entryId: string): Promise<void> {
		await this.session?.extensionRunner.createCommandContext().navigateTree(entryId, { summarize: false });
	}

	prompted(): void {
		this.instructions = "present";
		this.postponed.deliver(this.pi);
	}

	private async gatherInstructions(): Promise<void> {
		const { session } = this;
		this.instructions = "gathering";
		try {
			const added = await session?.extensionRunner.emitBeforeAgentStart?.("", undefined, session.systemPrompt);
			if (added?.systemPrompt) session?.agent.setSystemPrompt(added.systemPrompt);
			for (const message of added?.messages ?? []) this.postponed.add(message, this.ctx.sessionManager);
		} finally {
			this.instructions = "present";
		}
	}

	private apiKey(model: HostModel): Promise<string | undefined> {
		return this.ctx.modelRegistry.getApiKey(model, this.ctx.sessionManager.getSessionId());
	}

	private rotates({ provider }: HostModel): boolean {
		return (this.ctx.modelRegistry.authStorage.listOAuthAccounts?.(provider).length ?? 0) > 1;
	}

	/** OMP picks among accounts by cached usage, which does not know of an early recovery. */
	private async refreshAccountRanking(): Promise<void> {
		const { authStorage } = this.ctx.modelRegistry;
		await (authStorage.usage?.invalidate() ?? authStorage.invalidateUsageCache?.());
		await (authStorage.usage?.reports() ?? authStorage.fetchUsageReports?.());
	}
}
