import { entryTypes } from "./protocol.gen.ts";

/** Whether an agent has started this session, through a tool or a subagent package. */
export function isStartedByAgent(ctx: Pi.ExtensionContext): boolean {
	return !ctx.hasUI && process.env.PI_SESSION_ID !== undefined;
}

/** Has the sessions that an agent starts say so in their files. */
export function markAgentsSessions(pi: Pi.ExtensionAPI, on: Pi.ExtensionAPI["on"]): void {
	on("session_start", (_, ctx) => {
		if (isStartedByAgent(ctx))
			pi.appendEntry(entryTypes.subagent, { v: 1, sessionId: ctx.sessionManager.getSessionId() });
	});
}
