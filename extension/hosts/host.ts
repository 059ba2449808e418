import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Complete, Guards, Hello, OtherCommand, Retried, SessionName } from "../protocol.gen.ts";

export type HostModel = Model<Api>;

export interface Logins {
	subscription: boolean;
	/** Fresh tokens: one, or one for each account that the host rotates among. */
	tokens: string[];
	baseUrl: string;
}

export interface CallOptions {
	signal: AbortSignal;
	headers: Record<string, string>;
}

/** One open session of a host. What the hosts share is used through `pi` and `ctx`; the rest is here. */
export interface Host {
	readonly kind: Hello["host"];
	readonly pi: ExtensionAPI;
	readonly ctx: ExtensionContext;
	readonly agentDir: string;
	readonly canRetry: boolean;
	name(): SessionName;
	/** Takes over a name that was written to the session's file behind the host's back. */
	adoptOutsideName?(): void;
	/** Must have changed the name by the time that it returns. */
	setName(name: string): void;
	allowTitler(on: boolean): void;
	guards(): Guards;
	otherCommands(): OtherCommand[];
	logins(model: HostModel): Promise<Logins>;
	complete(model: HostModel, request: Complete, options: CallOptions): Promise<AssistantMessage>;
	recordUsage(reply: AssistantMessage): void;
	/** Runs the failed turn again with no message. `stillWanted` is asked again after any wait. */
	retry(stillWanted: () => boolean): Promise<Retried["result"]>;
	/** Resolves once the session has been opened anew. */
	reload(): Promise<void>;
	/** Makes an entry the end of the current branch. */
	moveTo(entryId: string): Promise<void>;
}
