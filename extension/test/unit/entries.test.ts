import { expect, test } from "bun:test";
import { type Entry, endsOnReply, failedTail, isRecord, newestOffBranch, slim } from "../../entries.ts";
import { entryTypes } from "../../protocol.gen.ts";
import { Entries } from "./fixtures.ts";

function stopped() {
	const tree = new Entries();
	tree.say("user", "Fix it");
	return { tree, failure: tree.say("assistant", "", { stopReason: "error" }) };
}

test("the engine sees words and tools' names, but no arguments, results, thinking or images", () => {
	const tree = new Entries();
	const content = [
		{ type: "thinking", thinking: "private", text: "private" },
		{ type: "text", text: "Running it", signature: "private" },
		{ type: "toolCall", name: "bash", arguments: { command: "private" } },
		{ type: "image", data: "private" },
	];
	const seen = JSON.stringify(slim(tree.say("assistant", "", { content, payload: "private" })));
	expect(JSON.parse(seen).message.content).toEqual([
		{ type: "text", text: "Running it" },
		{ type: "toolCall", name: "bash" },
	]);
	expect(seen).not.toContain("private");
	expect(slim(tree.say("toolResult", "private"))).toBeUndefined();
	expect(slim(tree.add({ type: "custom_message", customType: "other", content: "private" }))).toBeUndefined();
});

test("a long text keeps both of its ends", () => {
	const seen = JSON.stringify(slim(new Entries().say("user", `start${"x".repeat(1_000_000)}end`)));
	expect(seen).toMatch(/"startx+\\n\[…\]\\nx+end"/);
	expect(seen.length).toBeLessThan(70_000);
});

test("our records reach the engine, but neither the queue's nor other extensions'", () => {
	const types = [entryTypes.wait, entryTypes.adopted[0], entryTypes.queue, entryTypes.queuedMessage, "other"];
	const read = types.map((customType) => isRecord({ type: "custom", customType } as Entry));
	expect(read).toEqual([true, true, false, false, false]);
});

test("a failure still ends the branch after notes, and after a reply that was cut off before any output", () => {
	const { tree, failure } = stopped();
	tree.add({ type: "custom", customType: entryTypes.wait });
	tree.say("assistant", "", { stopReason: "aborted" });
	expect(failedTail(tree)).toBe(failure);
	expect(failedTail(tree, failure.id)).toBe(failure);
	expect(failedTail(tree, "another")).toBeUndefined();
});

test.each<[string, (tree: Entries) => unknown]>([
	["a new prompt", (tree) => tree.say("user", "Never mind")],
	["a finished reply, even an empty one", (tree) => tree.say("assistant", "", { stopReason: "stop" })],
	["an aborted reply with output", (tree) => tree.say("assistant", "Half", { stopReason: "aborted" })],
	["a later failure with output", (tree) => tree.say("assistant", "Half", { stopReason: "error" })],
	["OMP's /clear", (tree) => tree.add({ type: "reset_boundary" })],
])("a failure is not there to retry after %s", (_, goOn) => {
	const { tree, failure } = stopped();
	expect(endsOnReply(tree, failure.id)).toBe(true);
	goOn(tree);
	expect(failedTail(tree, failure.id)).toBeUndefined();
	expect(endsOnReply(tree, failure.id)).toBe(false);
});

test("newer work on another branch is found, but not what OMP wrote there on the side", () => {
	const { tree, failure } = stopped();
	expect(newestOffBranch(tree.all, tree)).toBeUndefined();
	const work = tree.say("assistant", "Done");
	tree.leaf = failure.id;
	expect(newestOffBranch(tree.all, tree)).toBe(work);
	work.activeLeafId = failure.id;
	expect(newestOffBranch(tree.all, tree)).toBeUndefined();
});
