// The parts of OMP that differ from Pi, as far as they are used here. Most are not in its extension API.
import type { Injected } from "./postponed.ts";

export interface OmpSession {
	sessionManager: object;
	messages: { role: string; isError?: boolean }[];
	getPlanModeState?(): { enabled: boolean } | undefined;
	agent: {
		setSystemPrompt(prompt: string[]): void;
		subscribe(listener: (event: { type: string }) => void): () => void;
		replaceMessages(messages: object[]): void;
		addBeforeModelCallHook(hook: () => Promise<void>): () => void;
	};
	setModelTemporary(model: Pi.Model, thinking: string | undefined, options: { ephemeral: boolean }): Promise<void>;
	configuredThinkingLevel?(): string | undefined;
	waitForIdle(): Promise<void>;
	waitForRunEnd?(): Promise<void>;
	settleAsyncWork?(): Promise<void>;
	abort(...args: unknown[]): Promise<void>;
	executeBash?(...args: unknown[]): unknown;
	isCompacting: boolean;
	settings: { get?(id: string): unknown };
	extensionRunner: {
		extensions?: { path: string; commands: Map<string, unknown> }[];
		emitBeforeAgentStart?(
			prompt: string,
			images: undefined,
			systemPrompt: string[],
		): Promise<{ systemPrompt?: string[]; messages?: Injected[] } | undefined>;
		createCommandContext(): {
			reload(): Promise<void>;
			switchSession(path: string): Promise<unknown>;
			navigateTree(id: string, options: object): Promise<unknown>;
		};
	};
	retry?(): Promise<boolean>;
	switchSession?(...args: unknown[]): Promise<unknown>;
	prompt?: Submit;
	sendUserMessage?: Submit;
}

export interface OmpEditor {
	/** Only the editor for prompts has these. */
	pendingImages?: unknown[];
	getExpandedText(): string;
	setDraft?(text: string, images: unknown[]): void;
	onSubmit?(text: string): Promise<void>;
}

type Submit = (content: string | { text?: string }[], ...rest: unknown[]) => unknown;

export interface OmpSessionManager {
	titleSource?: "auto" | "user";
	setSessionName(name: string, source: "auto", trigger: string): Promise<boolean>;
	onSessionNameChanged(listener: () => void): () => void;
	onPersistenceError?(listener: (error: Error) => void): () => void;
	appendCustomEntry(customType: string, data: unknown): unknown;
	appendModelChange(model: string, role?: string, ...rest: unknown[]): unknown;
	appendResetBoundary?(): unknown;
	captureState(): object;
	restoreState(state: object): void;
	appendModelUsage?(usage: object, owner: { sessionId: string; parentId: string | null }): void;
}

export type OmpContext = { getSystemPrompt(): string[] } & Pi.ExtensionContext & {
		agent?: { kind: string };
		models?: { list(): Pi.Model[] };
		sessionModes?: { getState(): { plan?: { status?: string } } | undefined };
		getAsyncJobSnapshot?(): { running: unknown[]; delivery?: { pendingJobIds?: unknown[] } } | null;
		sessionManager: OmpSessionManager;
	};

interface OmpEvents {
	session_start: unknown;
	session_switch: unknown;
	session_before_branch: { reason?: string };
	session_branch: unknown;
	session_shutdown: unknown;
	session_tree: unknown;
	session_compact: unknown;
	input: { text: string };
	before_agent_start: { prompt: string; reason?: string };
	agent_start: unknown;
	message_end: { message: Partial<Pi.AssistantMessage> };
	retry_fallback_applied: unknown;
	auto_retry_start: unknown;
	auto_retry_end: { finalError?: string };
	agent_end: AgentEnd;
}

export interface AgentEnd {
	messages: { role: string; stopReason?: string }[];
	willContinue?: boolean;
	/** Set, by newer releases only, if nothing but background work will continue the run. */
	awaitingAsyncWork?: boolean;
}

export interface OmpApi {
	pi: {
		VERSION?: string;
		getAgentDir?(): string;
		AgentRegistry?: { global(): { list(): { kind: string; session: OmpSession | null }[] } };
	};
	on<E extends keyof OmpEvents>(event: E, handler: (event: OmpEvents[E], ctx: OmpContext) => unknown): void;
}

export interface OmpAi {
	clampThinkingLevel(model: Pi.Model, level: string): string;
	completeSimple(model: Pi.Model, context: object, options: object): Promise<Pi.AssistantMessage>;
}
