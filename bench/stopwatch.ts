// Loads pi-valet with a stopwatch on every way into it: event handlers, its timer, and the engine's effects.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import load from "../extension/index.ts";

type Callable = (...args: unknown[]) => unknown;

let spentMs = 0;
let depth = 0;

function timed(work: Callable): Callable {
	return function (this: unknown, ...args: unknown[]): unknown {
		const start = performance.now();
		depth++;
		try {
			return work.apply(this, args);
		} finally {
			if (--depth === 0) spentMs += performance.now() - start;
		}
	};
}

function timeMethods(object: Record<string, Callable>, ...names: string[]): void {
	for (const name of names) object[name] = timed(object[name] as Callable);
}

export default async function (pi: ExtensionAPI): Promise<void> {
	const on = (event: string, handler: Callable): unknown => (pi.on as Callable)(event, timed(handler));
	await load(new Proxy(pi, { get: (target, key) => (key === "on" ? on : Reflect.get(target, key)) }));
	pi.on("session_start", () => {
		const { link, owner } = Reflect.get(globalThis, Symbol.for("pi-valet"));
		timeMethods(link, "connect", "receive", "post", "flush");
		timeMethods(owner.session, "tell", "sendEntries");
	});
	pi.registerCommand("lap", {
		handler: async (_, ctx) => {
			ctx.ui.notify(`lap ${spentMs}`, "info");
			spentMs = 0;
		},
	});
}
