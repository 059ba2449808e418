import { expect, test } from "bun:test";
import type { Link, Listener } from "../../link.ts";
import { type Options, Relay } from "../../subagents/relay.ts";
import type { Request } from "../../subagents/request-wait.ts";
import { codex } from "./fixtures.ts";

const start = { type: "start" };
const refusal = [start, { type: "error", reason: "error", error: { role: "assistant", stopReason: "error" } }];
const reply = [start, { type: "text_delta" }, { type: "done" }];

type Effect = (method: string, params?: object, seq?: number) => unknown;
const waitThen =
	(end: (effect: Effect) => unknown) =>
	(effect: Effect): unknown => {
		effect("KeepOpen", { on: true });
		effect("Footer", { text: "quota: resumes at noon", waiting: true });
		return end(effect);
	};
const retry = waitThen((effect) => effect("Retry"));
const cancel = waitThen((effect) => effect("KeepOpen", { on: false }));

/** Relays one request. `responses` are the provider's, and `onRefusal` stands for the engine. */
async function relay(responses: object[][], onRefusal: (effect: Effect) => unknown, more: object = {}) {
	const { sessionId = crypto.randomUUID(), signal } = more as { sessionId?: string; signal?: AbortSignal };
	const seen = { keys: [] as unknown[], passed: [] as string[], results: [] as string[], links: 0, stopped: 0 };
	const link = {
		seq: 0,
		listener: undefined as Listener | undefined,
		start: () => seen.links++,
		stop: () => seen.stopped++,
		drained: () => new Promise((resolve) => setTimeout(resolve)),
		post(method: string, params: { result?: string; lines?: { message: { stopReason: string } }[] }) {
			link.seq++;
			if (params.result) seen.results.push(params.result);
			if (method !== "Entries" || params.lines[0].message.stopReason !== "error") return;
			const effect: Effect = (method, params = {}, seq = link.seq) =>
				link.listener?.perform({ method, params, seq } as never);
			queueMicrotask(() => onRefusal(effect));
		},
	};
	const registry = { getApiKeyAndHeaders: async () => ({ ok: true, apiKey: "fresh" }) };
	const request = { registry, sessionId, model: codex, messages: [{ role: "user", timestamp: 1 }] };
	const out = { push: ({ type, reason }: Record<string, string>) => seen.passed.push(reason ?? type), end() {} };
	const send = ({ apiKey }: Options) => responses[seen.keys.push(apiKey) - 1] as never;
	await new Relay(request as Request, { apiKey: "old", signal }, out as never).run(send, () => link as unknown as Link);
	expect(seen.stopped > 0).toBe(seen.links > 0);
	return seen;
}

test("a reply passes through, and starts no engine", async () => {
	expect(await relay([reply], retry)).toMatchObject({ passed: ["start", "text_delta", "done"], links: 0 });
});

test("a refused request is sent again with a fresh token, and the subagent sees one reply", async () => {
	expect(await relay([refusal, refusal, reply], retry)).toMatchObject({
		keys: ["old", "fresh", "fresh"],
		passed: ["start", "text_delta", "done"],
		links: 1,
	});
});

test("a failure after output is passed on, and never sent again", async () => {
	const seen = await relay([[start, { type: "text_delta" }, refusal[1]], reply], retry);
	expect(seen).toMatchObject({ keys: ["old"], passed: ["start", "text_delta", "error"], links: 0 });
});

test("a failure that is no limit is passed on, and the host's own retry of it is sent", async () => {
	expect(await relay([refusal], () => {}, { sessionId: "other error" })).toMatchObject({ passed: ["error"] });
	expect((await relay([reply], () => {}, { sessionId: "other error" })).keys).toHaveLength(1);
});

test("a retry that was decided before the latest event is not run", async () => {
	const late = waitThen((effect) => [effect("Retry", {}, 0), effect("KeepOpen", { on: false })]);
	expect(await relay([refusal, reply], late)).toMatchObject({ keys: ["old"], results: ["stale"], passed: ["error"] });
});

test("after a wait was cancelled, the host's own retry is not sent", async () => {
	await relay([refusal], cancel, { sessionId: "cancelled" });
	expect(await relay([reply], retry, { sessionId: "cancelled" })).toMatchObject({ keys: [], passed: ["error"] });
});

test("after a limit that was not waited for, the host's own retry is sent, but starts no wait", async () => {
	const giveUp = (effect: Effect) => [
		effect("KeepOpen", { on: true }),
		effect("Footer", { key: "model", text: "another status" }),
		effect("KeepOpen", { on: false }),
	];
	await relay([refusal], giveUp, { sessionId: "given up" });
	expect(await relay([refusal], retry, { sessionId: "given up" })).toMatchObject({ keys: ["old"], links: 0 });
});

test("an abort ends the wait", async () => {
	const user = new AbortController();
	const abort = waitThen(() => user.abort());
	expect(await relay([refusal, reply], abort, { signal: user.signal })).toMatchObject({
		keys: ["old"],
		passed: ["aborted"],
	});
});
