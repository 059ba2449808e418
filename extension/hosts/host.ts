import type { Entry, Tree } from "../entries.ts";
import type {
	Complete,
	Guards,
	Hello,
	Missing,
	Model,
	OtherCommand,
	Retried,
	SessionName,
	SwitchSession,
	Using,
} from "../protocol.gen.ts";
import type { HostQueue } from "../queue/host-queue.ts";
import type { Logins } from "../usage/logins.ts";

export interface CallOptions {
	signal: AbortSignal;
	headers: Record<string, string>;
}

/** What it takes to tell a model's login, and to check its usage. */
export interface ModelSource {
	readonly logins: Logins;
	readonly ctx: {
		model: Pi.Model | undefined;
		getContextUsage(): { tokens: number | null } | undefined;
		sessionManager: Tree & { getSessionId(): string };
	};
	/** The models that it has a login for. */
	models(): Pi.Model[];
}

/** One open session of a host. What the hosts share is used through `pi` and `ctx`; the rest is here. */
export interface Host extends ModelSource {
	readonly kind: Hello["host"];
	readonly pi: Pi.ExtensionAPI;
	readonly ctx: Pi.ExtensionContext;
	readonly agentDir: string;
	readonly version: string;
	/** Whether it can change models without changing the user's defaults. */
	readonly canSwitchModel: boolean;
	/** Whether it stops saving once another process has appended to its session, until it has read the file again. */
	readonly needsWholeFile: boolean;
	/** Only a session with a UI has one. */
	readonly queue?: HostQueue;
	/** Resolves once the terminal has drawn the session that was switched to. A notice given earlier would be wiped. */
	readonly redrawn?: Promise<void>;
	/** The calls of its own that we rely on and this release lacks. */
	missing(): Missing[];
	name(): SessionName;
	/** Takes over a name that was written to the session's file behind the host's back. */
	adoptOutsideName?(): void;
	/** Must have changed the name by the time that it returns. */
	setName(name: string): void;
	allowTitler(on: boolean): void;
	guards(): Guards;
	otherCommands(): OtherCommand[];
	complete(model: Pi.Model, request: Complete, options: CallOptions): Promise<Pi.AssistantMessage>;
	recordUsage(reply: Pi.AssistantMessage): void;
	/** Runs the failed turn again with no message. `stillWanted` is asked again after any wait. */
	retry(failed: Entry, stillWanted: () => boolean): Promise<Retried["result"]>;
	/** Has a listener told when the host fails to write to its session, until the returned function is called. */
	onSaveFailure(listener: (error: unknown) => void): () => void;
	switchModel(model: Pi.Model, thinking: string): Promise<void>;
	/** Has the host await a hook before each request, at a moment when the model can still be changed. */
	beforeEachRequest(hook: () => Promise<void>): () => void;
	/** Resolves once the session has been opened anew. */
	reload(): Promise<void>;
	/** Resolves once the other session is open, or the host has refused. */
	switchSession(order: SwitchSession): Promise<void>;
	/** Returns the id of the model that the host would start with, among those of one provider. */
	defaultAmong(models: Pi.Model[]): Promise<string | undefined>;
	/** Has a number key choose from these options of a list, until the returned function is called. OMP does that itself. */
	addNumberKeys?(options: string[]): () => void;
	/** Makes an entry the end of the current branch. */
	moveTo(entryId: string): Promise<void>;
}

/** Returns the paths, such as "ui.notify", that lead nowhere on a host's object. In "a|b" either will do. */
export function lacking(ability: Missing["ability"], owner: unknown, ...paths: string[]): Missing[] {
	const exists = (path: string): boolean =>
		path.split(".").reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], owner) != null;
	return paths
		.filter((path) => !path.split("|").some(exists))
		.map((path) => ({ ability, call: path.split("|")[0] ?? "" }));
}

/** The calls that both hosts should have, and this one lacks. */
export function missingInBoth({ pi, ctx }: Host): Missing[] {
	const tree = ["getEntries", "getEntry", "getLeafId", "getHeader", "getSessionId", "getSessionFile"];
	return [
		...lacking("readSession", ctx, "isIdle", ...tree.map((call) => `sessionManager.${call}`)),
		...lacking("readSession", pi, "appendEntry"),
		...lacking("setNames", pi, "getSessionName", "setSessionName"),
		...lacking("askModel", pi, "getThinkingLevel"),
		...lacking("readLogin", ctx, "getContextUsage"),
		...lacking("readPermissions", pi, "getActiveTools"),
		...lacking("showStatus", ctx, "ui.notify", "ui.setStatus", "ui.setEditorText"),
		...lacking("showLists", ctx, "ui.select", "ui.pasteToEditor"),
		...lacking("sendPrompts", pi, "sendUserMessage"),
	];
}

/** What the engine knows a model by. It is empty for none. */
export function nameOf(model: Model | undefined): Model {
	return { provider: model?.provider ?? "", id: model?.id ?? "" };
}

export function isSameModel(a: Model | undefined, b: Model): boolean {
	return a?.provider === b.provider && a.id === b.id;
}

/** Finds a model that the host has a login for. With none wanted, it is the selected one. */
export function usableModel(host: ModelSource, wanted?: Model): Pi.Model | undefined {
	const { model: selected } = host.ctx;
	return !wanted || isSameModel(selected, wanted) ? selected : host.models().find((m) => isSameModel(m, wanted));
}

export function using({ pi, ctx }: Host): Using {
	return { model: nameOf(ctx.model), thinking: pi.getThinkingLevel?.() ?? "off" };
}
