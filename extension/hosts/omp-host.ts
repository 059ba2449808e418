// @ts-expect-error Only OMP has this package.
import * as ai from "@oh-my-pi/pi-ai";
import type { Entry } from "../entries.ts";
import {
	type CommandSpec,
	type Complete,
	commands,
	type Guards,
	type Missing,
	type OtherCommand,
	type Retried,
	type SessionName,
	type SwitchSession,
} from "../protocol.gen.ts";
import { OmpQueue } from "../queue/omp-queue.ts";
import { parseLine, readBytes, sizeOf } from "../session-file.ts";
import { screenOf } from "../terminal.ts";
import { wasInvited } from "../transport.ts";
import { OmpLogins } from "../usage/omp-logins.ts";
import { type CallOptions, type Host, lacking } from "./host.ts";
import { approvalRules, readSetting } from "./omp-settings.ts";
import type { AgentEnd, OmpAi, OmpApi, OmpContext, OmpEditor, OmpSession } from "./omp-types.ts";
import { Postponed } from "./postponed.ts";

export const ownCommands: CommandSpec[] = commands.filter(({ piOnly }) => !piOnly);
/** Set when the user, not we, turned OMP's titler off. */
const titlerWasOff = process.env.PI_NO_TITLE;
const titleSlotSize = 256;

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

/**
 * OMP retries only a failure that ends its context, which after a shell command or a compaction it no longer does.
 * So the context, though not the file, gets an empty copy of it at its end, which the retry takes off again.
 */
async function retryAfterOtherMessages(session: OmpSession, failed: Entry): Promise<boolean> {
	const messages = [...session.messages];
	session.agent.replaceMessages([...messages, { ...failed.message, content: [] }]);
	const accepted = await retryWithoutReplay(session);
	if (!accepted) session.agent.replaceMessages(messages);
	return accepted ?? false;
}

export class OmpHost implements Host {
	readonly kind = "omp";
	readonly version: string;
	readonly canSwitchModel: boolean;
	readonly needsWholeFile = true;
	readonly isSubagent: boolean;
	readonly agentDir: string;
	readonly pi: Pi.ExtensionAPI;
	readonly ctx: OmpContext;
	readonly logins: OmpLogins;
	readonly queue?: OmpQueue;
	ownName?: string;
	/** The terminal clears its chat after `switchSession`, with no event, so notices wait for this. */
	redrawn?: Promise<void>;
	/** Set while OMP retries a failed request by itself. */
	retrying = false;
	/** The user's name that we were asked to replace. The file may show it for a moment longer. */
	private replacedName?: string;
	/** Is called at a retry's first output. */
	onOutput?: () => void;
	private unwatchOutput?: () => void;
	/** What other extensions add to the system prompt lasts from one prompt to the next, so a reopened session has none. */
	instructions: "missing" | "gathering" | "present" = "missing";
	private readonly postponed = new Postponed();
	private readonly session?: OmpSession;

	constructor(pi: Pi.ExtensionAPI, ctx: OmpContext, session: OmpSession | undefined, isSubagent: boolean) {
		this.pi = pi;
		this.ctx = ctx;
		this.session = session;
		this.logins = new OmpLogins(ctx);
		this.isSubagent = isSubagent;
		if (ctx.hasUI && !isSubagent)
			this.queue = new OmpQueue(session, ctx, (stillWanted) => this.prepareRun(stillWanted));
		// A subagent keeps the system prompt that it was started with.
		if (isSubagent) this.instructions = "present";
		this.canSwitchModel = Boolean(session?.setModelTemporary && session.agent?.addBeforeModelCallHook);
		const exported = (pi as unknown as OmpApi).pi;
		this.version = exported.VERSION ?? "";
		this.agentDir = exported.getAgentDir?.() ?? "";
	}

	missing(): Missing[] {
		const { ctx, session } = this;
		const inSession = (ability: Missing["ability"], ...calls: string[]): Missing[] =>
			session
				? lacking(ability, { session }, ...calls.map((call) => `session.${call}`))
				: [{ ability, call: "AgentRegistry" }];
		const inManager = (ability: Missing["ability"], ...calls: string[]): Missing[] =>
			lacking(ability, ctx, ...calls.map((call) => `sessionManager.${call}`));
		const approvalMode = readSetting(session, "tools.approvalMode");
		return [
			...lacking("readSession", this.pi, "pi.getAgentDir"),
			...inManager("setNames", "setSessionName", "onSessionNameChanged", "captureState", "restoreState"),
			...lacking("askModel", ai, "completeSimple", "clampThinkingLevel"),
			...lacking("askModel", ctx, "modelRegistry.getApiKey", "models.list"),
			...lacking("readAllLogins", ctx, "models.list"),
			...inManager("seeSaving", "onPersistenceError"),
			...inManager("countCost", "appendModelUsage"),
			...inManager("seeModelChange", "appendModelChange"),
			...inSession(
				"retryTurns",
				"retry",
				"messages",
				"waitForIdle",
				"agent.subscribe",
				"agent.replaceMessages",
				"agent.setSystemPrompt",
				"extensionRunner.emitBeforeAgentStart",
			),
			...lacking("retryTurns", ctx, "getSystemPrompt"),
			...(ctx.sessionModes ? [] : inSession("readPermissions", "getPlanModeState")),
			...(session ? lacking("readPermissions", { settings: { approvalMode } }, "settings.approvalMode") : []),
			...(session ? lacking("seeRules", { settings: { rules: approvalRules(session) } }, "settings.rules") : []),
			...inSession("reloadSession", "extensionRunner.createCommandContext"),
			...inSession("seeExtensions", "extensionRunner.extensions"),
			...lacking("seeJobs", ctx, "getAsyncJobSnapshot"),
			...inSession("seeJobs", "waitForRunEnd|session.settleAsyncWork"),
			...inSession("seeSender", "sendUserMessage"),
			// Without `abort`, the user could not stop such a wait.
			...inSession("waitInPlace", "prompt", "abort"),
			...inSession("showStatus", "switchSession"),
			...inManager("keepNewerWork", "appendCustomEntry"),
			...(this.queue?.missing() ?? []),
		];
	}

	/** Another OMP that renames the session writes the name into the file's first line. */
	adoptOutsideName(): void {
		const manager = this.ctx.sessionManager;
		const path = manager.getSessionFile();
		if (!path || manager.titleSource === "user" || sizeOf(path) < titleSlotSize) return;
		const slot = parseLine<{ source?: string; title?: string }>(readBytes(path, 0, titleSlotSize));
		if (slot?.source === "user" && slot.title && !this.replacedName?.startsWith(slot.title))
			this.pi.setSessionName(slot.title);
	}

	models(): Pi.Model[] {
		return this.ctx.models?.list() ?? [];
	}

	name(): SessionName {
		return { name: this.pi.getSessionName() ?? "", hostAuto: this.ctx.sessionManager.titleSource === "auto" };
	}

	/** The public call would mark the name as the user's. This one refuses to replace theirs until it is relabelled. */
	setName(name: string): void {
		const manager = this.ctx.sessionManager;
		if (manager.titleSource === "user") {
			this.replacedName = this.name().name;
			manager.restoreState({ ...manager.captureState(), titleSource: "auto" });
		}
		this.ownName = name;
		// OMP reports a failure to write its session itself.
		manager.setSessionName(name, "auto", "pi-valet").catch(() => {});
	}

	allowTitler(on: boolean): void {
		if (!this.isSubagent) process.env.PI_NO_TITLE = on ? (titlerWasOff ?? "") : "1";
	}

	guards(): Guards {
		return {
			tools: this.pi.getActiveTools(),
			approvalMode: readSetting(this.session, "tools.approvalMode") as string | undefined,
			rules: approvalRules(this.session),
			planning: this.isPlanning(),
			extensions: this.session?.extensionRunner?.extensions?.map(({ path }) => path),
		};
	}

	/** The official call exists only in a terminal, and only in newer releases. */
	private isPlanning(): boolean | undefined {
		const status = this.ctx.sessionModes?.getState()?.plan?.status;
		return status ? status === "active" : this.session?.getPlanModeState?.()?.enabled;
	}

	/** getCommands would hide a command that shares its name with one of ours. */
	otherCommands(): OtherCommand[] {
		return (this.session?.extensionRunner.extensions ?? [])
			.filter((extension) => !ownCommands.every(({ name }) => extension.commands.has(name)))
			.flatMap(({ path, commands }) => [...commands.keys()].map((name) => ({ name, path })));
	}

	async complete(model: Pi.Model, request: Complete, options: CallOptions): Promise<Pi.AssistantMessage> {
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
				apiKey: await this.logins.apiKey(model),
				maxTokens: request.maxTokens,
				cacheRetention: "none",
			},
		);
	}

	recordUsage({ api, provider, model, usage, stopReason }: Pi.AssistantMessage): void {
		const manager = this.ctx.sessionManager;
		const owner = { sessionId: manager.getSessionId(), parentId: manager.getLeafId() };
		manager.appendModelUsage?.({ purpose: "title", api, provider, model, usage, stopReason }, owner);
	}

	async retry(failed: Entry, stillWanted: () => boolean): Promise<Retried["result"]> {
		const { session } = this;
		const ready = await this.prepareRun(stillWanted);
		if (ready !== "accepted") return ready;
		return session && ((await retryWithoutReplay(session)) || (await retryAfterOtherMessages(session, failed)))
			? "accepted"
			: "refused";
	}

	private async prepareRun(stillWanted: () => boolean): Promise<Retried["result"]> {
		await this.logins.beforeRetry();
		if (this.instructions === "missing") await this.gatherInstructions();
		if (!stillWanted()) return "stale";
		if (!this.ctx.isIdle() || this.session?.isCompacting || this.retrying) return "busy";
		this.watchForOutput();
		return "accepted";
	}

	/**
	 * While a background job runs, OMP says that every run will continue, though that job may take hours.
	 * Under `pi-valet resume` we leave it at that, since a wait there closes the host and its jobs.
	 * A queued prompt does not wait for a job anywhere.
	 */
	stoppedBesideJobs({ messages, awaitingAsyncWork }: AgentEnd, keepsPrompts = false): boolean {
		if (!(awaitingAsyncWork || this.hasJobsAndNoRetry())) return false;
		const failed = messages.at(-1)?.stopReason === "error";
		if (keepsPrompts && !failed) return true;
		return (!wasInvited() || this.isSubagent) && (!this.ctx.hasUI || failed);
	}

	private hasJobsAndNoRetry(): boolean {
		const jobs = this.ctx.getAsyncJobSnapshot?.();
		return Boolean(jobs?.running.length || jobs?.delivery?.pendingJobIds?.length) && !this.retrying;
	}

	/** An extension's handler cannot be removed, and would run for every chunk of every reply. */
	private watchForOutput(): void {
		this.unwatchOutput?.();
		this.unwatchOutput = this.session?.agent.subscribe(({ type }) => {
			if (type !== "message_update") return;
			this.unwatchOutput?.();
			this.onOutput?.();
		});
	}

	/** OMP goes on without saving. It tells a new listener of an earlier failure at once, which may be mended by now. */
	onSaveFailure(listener: (error: unknown) => void): () => void {
		let subscribed = false;
		const remove = this.ctx.sessionManager.onPersistenceError?.((error) => subscribed && listener(error));
		subscribed = true;
		return () => remove?.();
	}

	/** The session can change models without saving that as the user's default. */
	async switchModel(model: Pi.Model, thinking: string): Promise<void> {
		const level = this.session?.configuredThinkingLevel?.() === "auto" ? "auto" : thinking;
		await this.session?.setModelTemporary(model, level, { ephemeral: true });
	}

	beforeEachRequest(hook: () => Promise<void>): () => void {
		return this.session?.agent.addBeforeModelCallHook(hook) ?? (() => {});
	}

	/** Only a command's context can switch sessions, and the extension runner gives one. */
	async reload(): Promise<void> {
		await this.session?.extensionRunner.createCommandContext().reload();
	}

	/** Only OMP's own /resume moves to another directory. It empties the editor. */
	async switchSession({ path, resumeId }: SwitchSession): Promise<void> {
		const screen = resumeId ? await screenOf(this.ctx) : undefined;
		const editor = screen?.getFocused?.() as OmpEditor | undefined;
		if (!editor?.onSubmit || !editor.pendingImages || !editor.setDraft) {
			await this.session?.extensionRunner.createCommandContext().switchSession(path);
			return;
		}
		const [draft, images] = [editor.getExpandedText(), [...editor.pendingImages]];
		await editor.onSubmit(`/resume ${resumeId}`);
		editor.setDraft(draft + editor.getExpandedText(), images);
		screen?.requestRender(false);
	}

	async defaultAmong(models: Pi.Model[]): Promise<string | undefined> {
		// @ts-expect-error Only OMP has this package.
		const resolver = await import("@oh-my-pi/pi-coding-agent/config/model-resolver");
		return resolver.pickDefaultAvailableModel(models)?.id;
	}

	async moveTo(entryId: string): Promise<void> {
		await this.session?.extensionRunner.createCommandContext().navigateTree(entryId, { summarize: false });
	}

	prompted(): void {
		this.instructions = "present";
		this.postponed.deliver(this.pi);
	}

	/** A retry asks no extension for its system prompt, but the extension runner can. */
	private async gatherInstructions(): Promise<void> {
		const { session } = this;
		this.instructions = "gathering";
		try {
			const added = await session?.extensionRunner.emitBeforeAgentStart?.("", undefined, this.ctx.getSystemPrompt());
			if (added?.systemPrompt) session?.agent.setSystemPrompt(added.systemPrompt);
			for (const message of added?.messages ?? []) this.postponed.add(message, this.ctx.sessionManager);
		} finally {
			this.instructions = "present";
		}
	}
}
