import { AsyncLocalStorage } from "node:async_hooks";
import { isatty } from "node:tty";
import type { Entry } from "./entries.ts";
import type { OmpApi, OmpContext, OmpSession } from "./hosts/omp-types.ts";
import { wrap } from "./hosts/wrap.ts";
import { entryTypes, sessionVariable, starterVariable } from "./protocol.gen.ts";
import { oncePerProcess, shared } from "./shared.ts";
import { invitation } from "./transport.ts";

/** Pi starts a `!` command well within this time of announcing it. */
const commandStartMs = 1000;

/** Whether this is the process in which pi-subagents runs subagents in the background. It has no session of a user's. */
export const isRunner: boolean = process.env.PI_SUBAGENT_RUNNER_PID === String(process.pid);

/** What the process inherited. It is kept for every copy of the extension, since a host changes these variables. */
interface Origin {
	starter?: string;
	hasParent: boolean;
	/** Has a value while OMP starts a command of the person's. */
	personsCommand?: AsyncLocalStorage<boolean>;
}

function origin(): Origin {
	return oncePerProcess("pi-valet.origin", () => {
		const { env } = process;
		// Pi gives its session's id to tools only.
		const starter = env[starterVariable] || (env.PI_SESSION_ID ? "agent" : undefined);
		delete env[starterVariable];
		delete env[sessionVariable];
		// A pi-valet command's host is no subagent, whoever gave the command.
		return invitation() ? { hasParent: false } : { starter, hasParent: Boolean(env.PI_VALET_PARENT) };
	});
}

/** Whether this process was started by a `!` command or on a terminal, whatever else it has inherited. */
export function isStartedByPerson(): boolean {
	return origin().starter === "person" || [0, 1, 2].some((descriptor) => isatty(descriptor));
}

/** Whether an agent has started this session, through a tool or a subagent package. */
export function isStartedByAgent(ctx: Pi.ExtensionContext): boolean {
	if (ctx.hasUI) return false;
	const { owner } = shared();
	const runsBesideAnother = owner !== undefined && owner.sessionManager !== ctx.sessionManager;
	if (runsBesideAnother || isRunner) return true;
	const { starter, hasParent } = origin();
	return (starter === "agent" || (hasParent && ctx.mode === "json")) && !isStartedByPerson();
}

/** Finds the session that OMP gives no extension, and tells whether it is one of OMP's own subagents. Pi has neither. */
export function ompAgentOf(pi: Pi.ExtensionAPI, ctx: OmpContext): { session?: OmpSession; isTask: boolean } {
	const agents = (pi as unknown as Partial<OmpApi>).pi?.AgentRegistry?.global?.().list();
	const agent = agents?.find(({ session }) => session?.sessionManager === ctx.sessionManager);
	return { session: agent?.session ?? undefined, isTask: (ctx.agent?.kind ?? agent?.kind ?? "main") !== "main" };
}

/** Has the sessions that an agent starts say so in their files, and tells this host's shell commands whose they are. */
export function markAgentsSessions(pi: Pi.ExtensionAPI, on: Pi.ExtensionAPI["on"]): void {
	origin();
	if (!(pi as unknown as Partial<OmpApi>).pi) labelPiCommands(on);
	on("session_start", (_, ctx) => {
		const { session, isTask } = ompAgentOf(pi, ctx as OmpContext);
		// OMP's own subagents are known by where their files are.
		if (!isTask && isStartedByAgent(ctx) && isNewAndUnmarked(ctx))
			pi.appendEntry(entryTypes.subagent, { v: 1, sessionId: ctx.sessionManager.getSessionId() });
		if (session) labelOmpCommands(session, on);
	});
}

/** A session that this process has not just made may be the user's, and may be running elsewhere. */
function isNewAndUnmarked({ sessionManager: tree }: Pi.ExtensionContext): boolean {
	const createdAt = Date.parse(tree.getHeader?.()?.timestamp ?? "");
	if (!(createdAt >= performance.timeOrigin) || !tree.getSessionFile()) return false;
	// The older entries are those that a fork has copied.
	const own = (tree.getEntries() as Entry[]).filter(({ timestamp }) => Date.parse(timestamp) >= createdAt);
	return !own.some((entry) => entry.message?.role === "user" || entry.customType === entryTypes.subagent);
}

/** Pi copies its own environment to a `!` command as it starts it. */
function labelPiCommands(on: Pi.ExtensionAPI["on"]): void {
	let timer: NodeJS.Timeout | undefined;
	const unlabel = (): void => void delete process.env[starterVariable];
	on("user_bash", () => {
		process.env[starterVariable] = "person";
		clearTimeout(timer);
		timer = setTimeout(unlabel, commandStartMs).unref();
	});
	on("tool_execution_start", unlabel);
}

/** OMP runs tools and `!` commands in one shell, with one set of added variables. Only `!` goes through `executeBash`. */
function labelOmpCommands(session: OmpSession, on: Pi.ExtensionAPI["on"]): void {
	const state = origin();
	state.personsCommand ??= new AsyncLocalStorage();
	const { personsCommand } = state;
	wrap(session, "executeBash", (call) => personsCommand.run(true, call));
	const label = async (): Promise<void> => {
		// @ts-expect-error Only OMP has this package.
		const shell = await import("@oh-my-pi/pi-coding-agent/exec/non-interactive-env").catch(() => undefined);
		if (!shell?.NON_INTERACTIVE_ENV || !session.executeBash)
			throw new Error("without NON_INTERACTIVE_ENV and executeBash, a session that a tool starts counts as yours");
		const define = (name: string, get: () => string): boolean =>
			Reflect.defineProperty(shell.NON_INTERACTIVE_ENV, name, { get, enumerable: true, configurable: true });
		define(starterVariable, () => (personsCommand.getStore() ? "person" : "agent"));
		define(
			sessionVariable,
			() => (shared().owner?.sessionManager as Pi.ExtensionContext["sessionManager"])?.getSessionId() ?? "",
		);
	};
	// Awaiting the import would hold up the host's start.
	on("agent_start", label);
	on("user_bash", label);
}
