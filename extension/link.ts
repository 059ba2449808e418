import { log, oneLine } from "./log.ts";
import { type Effects, type Events, type Hello, version } from "./protocol.gen.ts";
import { openTransport, type Transport } from "./transport.ts";

export type Frame = {
	[M in keyof Effects]: { seq: number; epoch: number; method: M; params: Effects[M] };
}[keyof Effects];

/** Whoever has the host's session now. */
export interface Listener {
	perform(frame: Frame): Promise<void> | void;
	/** A new engine knows nothing yet. `handled` is the number of the last event that the old one had dealt with. */
	restarted(handled: number): void;
	failed(message: string): void;
	fault(where: string, error: unknown): void;
}

/** Starting a process blocks the host for some milliseconds, which it should not spend before it is up. */
const startDelayMs = 30;
/** Each write wakes the engine, which is most of what a run costs the host. These events come in bursts, and can wait. */
const batched: (keyof Events)[] = ["Started", "Entries", "UsageSeen"];
const batchMs = 10;
const maxRestarts = 3;
const restartWindowMs = 60_000;
/** Silence is counted in ticks, so that a blocked host or a sleeping laptop is not taken for a hung engine. */
const watchdog = { tickMs: 1000, ticks: 10 };
/** Long enough for the watchdog to replace a hung engine, and for the new one to answer. */
export const longestDecisionMs = 15_000;
const shownStderr = 300;
const maxFrameLength = 4_000_000;
const remedy = "Run `make build` in its checkout, or install pi-valet again, then /reload.";

/** The line to the engine. There is one for each host process, and it outlives sessions and reloads. */
export class Link {
	readonly version: string = version;
	listener?: Listener;
	/** Why there is no engine. */
	failure?: string;
	/** The number of the last event posted. */
	seq = 0;
	epoch = 0;
	private readonly hello: Omit<Hello, "version">;
	private transport?: Transport;
	/** Is set between start and connect. */
	private starting = false;
	private unsent = "";
	private batchTimer?: NodeJS.Timeout;
	private acknowledged = 0;
	private performing = 0;
	private silentTicks = 0;
	private timer?: NodeJS.Timeout;
	private losses: number[] = [];
	private readonly onQuiet = new Set<() => void>();

	constructor(hello: Omit<Hello, "version">) {
		this.hello = hello;
	}

	start(): void {
		if (this.transport || this.starting) return;
		this.failure = undefined;
		this.starting = true;
		setTimeout(() => this.connect(), startDelayMs).unref();
	}

	private connect(): void {
		if (!this.starting) return;
		this.starting = false;
		let transport: Transport;
		try {
			transport = openTransport((error) => {
				if (this.transport !== transport) return;
				if (error) this.fail(`cannot start ${transport.label} (${error.code})`);
				else this.restart("keeps stopping");
			});
		} catch (error) {
			this.fail(`cannot start its engine (${(error as NodeJS.ErrnoException).code})`);
			return;
		}
		this.transport = transport;
		let partial = "";
		transport.output.setEncoding("utf8").on("data", (chunk: string) => {
			const lines = (partial + chunk).split("\n");
			partial = lines.pop() ?? "";
			if (partial.length > maxFrameLength) lines.push(partial);
			for (const line of lines) if (this.transport === transport) this.receive(line);
		});
		const hello: Hello = { ...this.hello, version, secret: transport.secret };
		this.unsent = `${JSON.stringify({ seq: 0, epoch: 0, method: "Hello", params: hello })}\n${this.unsent}`;
		this.flush();
	}

	stop(): void {
		this.transport?.close();
		[this.transport, this.starting, this.unsent] = [undefined, false, ""];
		this.acknowledge(this.seq);
	}

	post<M extends keyof Events>(method: M, params: Events[M]): void {
		if (!this.transport && !this.starting) return;
		this.unsent += `${JSON.stringify({ seq: ++this.seq, epoch: this.epoch, method, params })}\n`;
		if (batched.includes(method)) this.batchTimer ??= setTimeout(() => this.flush(), batchMs).unref();
		else this.flush();
	}

	private flush(): void {
		this.batchTimer = void clearTimeout(this.batchTimer);
		if (!this.transport || !this.unsent) return;
		this.transport.input.write(this.unsent);
		this.unsent = "";
		this.timer ??= setInterval(() => {
			if (++this.silentTicks >= watchdog.ticks) this.restart("does not answer");
		}, watchdog.tickMs).unref();
	}

	/** Resolves when every event has been dealt with, or after `limitMs`. It keeps the host alive meanwhile. */
	drained(limitMs: number): Promise<void> {
		this.connect();
		this.flush();
		return new Promise((resolve) => {
			const done = (): void => {
				clearTimeout(limit);
				this.onQuiet.delete(done);
				resolve();
			};
			const limit = setTimeout(done, limitMs);
			this.onQuiet.add(done);
			this.checkQuiet();
		});
	}

	private receive(line: string): void {
		const frame = parseFrame(line);
		if (!frame) {
			this.restart("sends unreadable output");
			return;
		}
		this.silentTicks = 0;
		if (frame.method === "Ack") this.acknowledge(frame.seq);
		else if (frame.method !== "Welcome") void this.perform(frame);
		else if (frame.params.version !== version) {
			this.fail(`${this.transport?.label} is version ${frame.params.version}, but the extension is ${version}`);
		}
	}

	private async perform(frame: Frame): Promise<void> {
		if (frame.epoch !== this.epoch) return;
		this.performing++;
		const { listener } = this;
		try {
			await listener?.perform(frame);
		} catch (error) {
			// A throw from here would end the host.
			listener?.fault(frame.method, error);
		}
		this.performing--;
		this.checkQuiet();
	}

	private acknowledge(seq: number): void {
		this.acknowledged = Math.max(this.acknowledged, seq);
		if (seq < this.seq) return;
		clearInterval(this.timer);
		this.timer = undefined;
		this.silentTicks = 0;
		this.checkQuiet();
	}

	private checkQuiet(): void {
		if (this.acknowledged >= this.seq && this.performing === 0) for (const done of this.onQuiet) done();
	}

	private restart(fault: string): void {
		this.losses = [...this.losses.filter((at) => Date.now() - at < restartWindowMs), Date.now()];
		const stderr = this.transport?.lastWords() ?? "";
		if (!this.transport?.secret) log(`the engine ${fault}`, { stderr });
		if (this.losses.length > maxRestarts || this.transport?.secret) {
			// A crash states its cause first, and its stack after that.
			const cause = stderr.match(/^(panic|fatal error):.*/m)?.[0] ?? stderr;
			this.fail(`${this.transport?.label} ${fault}${cause && ` (${cause.slice(-shownStderr)})`}`);
			return;
		}
		const handled = this.acknowledged;
		this.stop();
		this.start();
		this.tell((listener) => listener.restarted(handled));
	}

	private fail(reason: string): void {
		const invited = this.transport?.secret;
		this.stop();
		const failure = `pi-valet is off: ${oneLine(reason)}. ${remedy}`;
		this.failure = failure;
		if (!invited) log(failure, {});
		this.tell((listener) => listener.failed(failure));
	}

	private tell(news: (listener: Listener) => void): void {
		try {
			if (this.listener) news(this.listener);
		} catch (error) {
			this.listener?.fault("restart", error);
		}
	}
}

function parseFrame(line: string): Frame | undefined {
	try {
		const frame = JSON.parse(line);
		return typeof frame.method === "string" && typeof frame.seq === "number" && frame.params ? frame : undefined;
	} catch {
		return undefined;
	}
}
