import { backwards, type Tree } from "../entries.ts";

export type Injected = Parameters<Pi.ExtensionAPI["sendMessage"]>[0];

/** Messages that other extensions wanted to add to a retry. Some say a thing only once, so they go with the next prompt. */
export class Postponed {
	private readonly messages = new Map<string, Injected>();

	/** One that the failed turn has already is a standing reminder, and will come again by itself. */
	add({ customType, content, display, details }: Injected, tree: Tree): void {
		const key = JSON.stringify([customType, content]);
		for (const entry of backwards(tree)) {
			if (JSON.stringify([entry.customType, entry.content]) === key) return;
			if (entry.message?.role === "user") break;
		}
		this.messages.set(key, { customType, content, display, details });
	}

	deliver(pi: Pi.ExtensionAPI): void {
		for (const message of this.messages.values()) pi.sendMessage(message, { deliverAs: "nextTurn" });
		this.messages.clear();
	}
}
