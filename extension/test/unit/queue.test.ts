import { describe, expect, test } from "bun:test";
import type { Host } from "../../hosts/host.ts";
import { entryTypes } from "../../protocol.gen.ts";
import { all, empty, type HostQueue, type Message, type Queues, textOf } from "../../queue/host-queue.ts";
import { PromptQueue } from "../../queue/prompt-queue.ts";
import { SavedQueue } from "../../queue/saved-queue.ts";
import { Entries } from "./fixtures.ts";

const prompt = (content: string, timestamp = 1): Message => ({ role: "user", content, timestamp });
const followUps = (...followUp: Message[]): Queues => ({ steering: [], followUp });
const texts = (queues: Queues | undefined) => queues && all(queues).map(textOf);

function hostOf(tree: Entries, editor = { text: "" }): Host {
	const ui = { getEditorText: () => editor.text, setEditorText: (text: string) => Object.assign(editor, { text }) };
	return {
		pi: { appendEntry: (customType: string, data: unknown) => tree.add({ type: "custom", customType, data }) },
		ctx: { sessionManager: tree, isIdle: () => true, ui },
	} as unknown as Host;
}

const load = (tree: Entries) => new SavedQueue(hostOf(tree)).load(tree.all);

function savedWith(queues: Queues, returned?: true): Entries {
	const tree = new Entries();
	new SavedQueue(hostOf(tree)).save(queues, returned);
	return tree;
}

describe("the saved queue", () => {
	test("comes back as it was, but not in a fork", () => {
		const queues = { steering: [prompt("steer")], followUp: [prompt("one"), prompt("two")] };
		const tree = savedWith(queues);
		expect(load(tree)).toEqual({ ...queues, returned: false });
		tree.sessionId = "fork";
		expect(load(tree)).toBeUndefined();
	});

	test("stores a message once, and nothing that is no change", () => {
		const tree = new Entries();
		const saved = new SavedQueue(hostOf(tree));
		for (const queues of [empty(), followUps(prompt("one")), followUps(prompt("one")), followUps(prompt("one", 2))])
			saved.save(queues);
		const { queue, queuedMessage } = entryTypes;
		expect(tree.all.map(({ customType }) => customType)).toEqual([queuedMessage, queue, queue]);
	});

	test("leaves out a prompt that has started, and keeps its twin", () => {
		const tree = savedWith(followUps(prompt("again", 1), prompt("again", 2)));
		tree.say("user", "again", { timestamp: 2 });
		expect(load(tree)?.followUp).toEqual([prompt("again", 1)]);
	});

	test("forgets prompts that went back to the editor once anything is sent", () => {
		const tree = savedWith(followUps(prompt("one")), true);
		expect(load(tree)?.returned).toBe(true);
		tree.say("user", "something else");
		expect(load(tree)).toBeUndefined();
	});
});

/** Opens a PromptQueue on the plainest HostQueue: two lists. */
function open(queued: Queues, tree = new Entries()) {
	const state = { queued, text: "", started: 0, reported: 0, mayWrite: true, isUpToDate: true };
	let admits: (which: keyof Queues) => boolean;
	let tell: (event: object) => void;
	const subscribe = (listener: typeof tell) => {
		tell = listener;
		return () => {};
	};
	const hostQueue = {
		session: { agent: { subscribe } },
		read: () => state.queued,
		replace: (queued: Queues) => Object.assign(state, { queued }),
		gate: (gate: typeof admits) => {
			admits = gate;
			return [];
		},
		startNext: async () => {
			state.started++;
			return "accepted";
		},
	};
	const queue = new PromptQueue(hostOf(tree, state), hostQueue as unknown as HostQueue, {
		report: ({ count }) => Object.assign(state, { reported: count }),
		mayWrite: () => state.mayWrite,
		isUpToDate: () => state.isUpToDate,
		later: (_, work) => work(),
	});
	queue.open();
	const reply = (message: object) => tell({ type: "message_end", message: { role: "assistant", ...message } });
	return { queue, state, tree, reply, admitted: () => (["steering", "followUp"] as const).filter(admits) };
}

describe("queued prompts", () => {
	const kept = { state: "kept", count: 1 } as const;

	test("are kept back from a failure until the engine releases them, and then start once", async () => {
		const { queue, state, reply, admitted } = open(followUps(prompt("one")));
		expect(admitted()).toEqual(["steering", "followUp"]);
		reply({ stopReason: "error" });
		expect(admitted()).toEqual([]);
		await queue.set({ state: "released", count: 1 });
		await queue.set({ state: "released", count: 1 });
		expect(admitted()).toEqual(["steering", "followUp"]);
		expect(state.started).toBe(1);
	});

	test("are counted and saved during a wait, and stay only on record when the session closes", async () => {
		const { queue, state, tree } = open(followUps(prompt("one"), { role: "custom", content: "a job's result" }));
		await queue.set(kept);
		expect(state.reported).toBe(1);
		queue.close();
		expect(state.queued).toEqual(empty());
		expect(texts(load(tree))).toEqual(["one", "a job's result"]);
	});

	test("are not saved in a file that is another process's, or would not take them", async () => {
		const { queue, state, tree } = open(followUps(prompt("one")));
		await queue.set({ ...kept, cannotSave: true });
		state.mayWrite = false;
		await queue.set(kept);
		expect(tree.all).toEqual([]);
	});

	test("let steering, and only that, join a resumed turn after a step", async () => {
		const { queue, reply, admitted } = open({ steering: [prompt("steer")], followUp: [prompt("one")] });
		await queue.set(kept);
		expect(admitted()).toEqual([]);
		reply({ stopReason: "toolUse", content: [{ type: "toolCall" }] });
		expect(admitted()).toEqual(["steering"]);
	});

	test.each([
		[true, ["one"]],
		[false, []],
	])("return from the record only if the host has loaded the whole file (%p)", async (isUpToDate, expected) => {
		const { queue, state } = open(empty(), savedWith(followUps(prompt("one"))));
		state.isUpToDate = isUpToDate;
		expect(queue.describe().count).toBe(1);
		await queue.set(kept);
		expect(texts(state.queued)).toEqual(expected);
	});

	test("stay on record from their start until the host has stored them", async () => {
		const { queue, state, tree, reply } = open(followUps(prompt("one")));
		await queue.set(kept);
		expect(await queue.startNext(() => false)).toBe("stale");
		expect(await queue.startNext(() => true)).toBe("accepted");
		state.queued = empty();
		queue.sync();
		expect(texts(load(tree))).toEqual(["one"]);
		reply({ stopReason: "stop" });
		queue.sync();
		expect(texts(load(tree))).toEqual([]);
		expect(state.started).toBe(1);
	});

	test("go back to the editor before its draft, without those that were queued behind a new message", async () => {
		const { queue, state, tree, reply } = open(followUps(prompt("old")));
		await queue.set(kept);
		queue.noteInput();
		state.queued.followUp.push(prompt("new"));
		await queue.set({ state: "paused", count: 1 });
		reply({ stopReason: "aborted" });
		state.text = "draft";
		await queue.set({ state: "returned", count: 1 });
		expect(state).toMatchObject({ text: "old\n\ndraft", queued: followUps(prompt("new")), started: 0 });
		expect(load(tree)).toEqual({ ...followUps(prompt("old")), returned: true });
	});
});
