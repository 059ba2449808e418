import { afterEach, beforeEach, expect, jest, mock, spyOn, test } from "bun:test";
import { PassThrough } from "node:stream";
import { type Frame, Link } from "../../link.ts";
import { type Hello, version } from "../../protocol.gen.ts";
import * as transport from "../../transport.ts";

/** The other end of each transport that the link has opened. */
let engines: { received: Frame[]; write(text: string | Buffer): void; lost(error?: object): void }[];
let link: Link;
let listener: Record<"perform" | "restarted" | "failed" | "fault", ReturnType<typeof mock>>;

const line = (method: string, params: object, seq = 0, epoch = 0) =>
	`${JSON.stringify({ seq, epoch, method, params })}\n`;
const notice = (text: string, epoch = 0) => line("Notify", { text }, 0, epoch);
const performed = () => listener.perform.mock.calls.map(([frame]) => frame.params.text);
const afterStartDelay = () => jest.advanceTimersByTime(30);

beforeEach(() => {
	jest.useFakeTimers();
	engines = [];
	spyOn(transport, "openTransport").mockImplementation((lost) => {
		const received: Frame[] = [];
		const output = new PassThrough();
		engines.push({ received, lost, write: (text) => void output.write(text) });
		const write = (text: string) => received.push(...JSON.parse(`[${text.trim().replaceAll("\n", ",")}]`));
		return { input: { write }, output, label: "engine", lastWords: () => "panic: boom\nstack", close() {} } as never;
	});
	listener = { perform: mock(), restarted: mock(), failed: mock(), fault: mock() };
	link = new Link({ host: "pi" } as Hello);
	link.listener = listener;
	link.start();
});

afterEach(() => {
	link.stop();
	jest.useRealTimers();
	mock.restore();
});

/** A stream gives its data only from the next tick on. */
async function connected() {
	afterStartDelay();
	await new Promise((resolve) => process.nextTick(resolve));
	return engines.at(-1);
}

test("events follow the greeting in order, whether they were batched or came before the engine", async () => {
	link.post("Opening", {});
	const { received } = await connected();
	link.post("Started", {});
	expect(received).toHaveLength(2);
	link.post("Closed", {});
	expect(received.map(({ seq, method }) => `${seq} ${method}`)).toEqual([
		"0 Hello",
		"1 Opening",
		"2 Started",
		"3 Closed",
	]);
});

test("effects are read however the bytes are split", async () => {
	const engine = await connected();
	for (const byte of Buffer.from(notice("界\u2028面"))) engine.write(Buffer.of(byte));
	engine.write(notice("one") + notice("two"));
	expect(performed()).toEqual(["界\u2028面", "one", "two"]);
});

test("an effect for an earlier session is dropped", async () => {
	const engine = await connected();
	link.epoch = 1;
	engine.write(notice("old", 0) + notice("new", 1));
	expect(performed()).toEqual(["new"]);
});

test("an effect that throws is a fault, and does not reach the host", async () => {
	listener.perform.mockImplementation(() => {
		throw new Error("gone");
	});
	(await connected()).write(notice("one"));
	expect(listener.fault).toHaveBeenCalledWith("Notify", new Error("gone"));
});

test("the link is drained once every event is acknowledged and its effects are done", async () => {
	const engine = await connected();
	const effect = Promise.withResolvers();
	const drained = mock();
	listener.perform.mockReturnValue(effect.promise);
	link.post("Ping", {});
	const draining = link.drained(5000).then(drained);
	engine.write(notice("slow") + line("Ack", {}, 1));
	await new Promise((resolve) => process.nextTick(resolve));
	expect(drained).not.toHaveBeenCalled();
	effect.resolve();
	await draining;
});

test("an engine that sends something unreadable is replaced, and no longer obeyed", async () => {
	const engine = await connected();
	link.post("Ping", {});
	link.post("Ping", {});
	engine.write(`${line("Ack", {}, 1)}garbage\n${notice("late")}`);
	expect(listener.restarted.mock.calls).toEqual([[1]]);
	expect(performed()).toEqual([]);
	expect((await connected()).received).toMatchObject([{ method: "Hello" }]);
});

test("only an engine that owes an answer is taken for hung", async () => {
	(await connected()).write(line("Ack", {}));
	jest.advanceTimersByTime(60_000);
	expect(listener.restarted).not.toHaveBeenCalled();
	link.post("Ping", {});
	jest.advanceTimersByTime(10_000);
	expect(listener.restarted).toHaveBeenCalledTimes(1);
});

test("the fourth loss in a minute turns pi-valet off, with the crash's cause", async () => {
	for (let i = 0; i < 4; i++) (await connected()).lost();
	expect(listener.restarted).toHaveBeenCalledTimes(3);
	expect(listener.failed.mock.calls).toEqual([[expect.stringContaining("keeps stopping (panic: boom)")]]);
});

test("an engine of another version turns pi-valet off", async () => {
	const engine = await connected();
	engine.write(line("Welcome", { version }));
	expect(link.failure).toBeUndefined();
	engine.write(line("Welcome", { version: "0.0.1" }) + notice("late"));
	expect(link.failure).toContain("is version 0.0.1");
	expect(performed()).toEqual([]);
});
