import { lacking } from "../hosts/host.ts";
import { agent, tui } from "../hosts/pi-packages.ts";
import { wrap } from "../hosts/wrap.ts";
import type { Missing, Retried } from "../protocol.gen.ts";
import {
	type FollowUpKey,
	followUpAction,
	type HostQueue,
	type Message,
	type QueueSession,
	type Queues,
	queueCalls,
	textOf,
} from "./host-queue.ts";

interface Pending {
	messages: Message[];
	drain(): Message[];
}

type Enqueue = (text: string, images: unknown[]) => unknown;

type PiSession = QueueSession & {
	/** These also list a prompt for the terminal, and unlike the public calls do not expand it again. */
	_queueSteer: Enqueue;
	_queueFollowUp: Enqueue;
	agent: { steeringQueue: Pending; followUpQueue: Pending };
};

/** Pi gives an extension no session, but a call on the context reaches one of its methods. */
function sessionOf(ctx: Pi.ExtensionContext): PiSession | undefined {
	const methods: { getContextUsage?: unknown } = agent.AgentSession?.prototype ?? {};
	const original = methods.getContextUsage;
	let session: PiSession | undefined;
	methods.getContextUsage = function (this: PiSession): void {
		session = this;
	};
	try {
		ctx.getContextUsage?.();
	} finally {
		methods.getContextUsage = original;
	}
	return session;
}

/** Pi's agent drains two queues, which can be wrapped. */
export class PiQueue implements HostQueue {
	readonly session: PiSession;
	readonly key?: FollowUpKey;
	private readonly startRun: () => Promise<Retried["result"]>;
	private readonly hasTerminal: boolean;
	private starting = false;

	constructor(ctx: Pi.ExtensionContext, startRun: () => Promise<Retried["result"]>) {
		this.session = sessionOf(ctx) as PiSession;
		this.startRun = startRun;
		this.hasTerminal = ctx.mode === "tui";
		const name = this.hasTerminal ? tui.getKeybindings?.().getKeys?.(followUpAction)[0] : undefined;
		if (name) this.key = { name, matches: (input) => tui.getKeybindings().matches(input, followUpAction) };
	}

	missing(): Missing[] {
		const own = ["_queueSteer", "_queueFollowUp"].concat(
			["steeringQueue", "followUpQueue"].flatMap((queue) => [`agent.${queue}.messages`, `agent.${queue}.drain`]),
		);
		return [
			...lacking(
				"keepQueue",
				this,
				...(this.session ? [...queueCalls, ...own.map((call) => `session.${call}`)] : ["session"]),
			),
			...(this.hasTerminal ? lacking("seeFollowUpKey", tui, "getKeybindings") : []),
		];
	}

	read(): Queues {
		const { steeringQueue, followUpQueue } = this.session.agent;
		return { steering: [...steeringQueue.messages], followUp: [...followUpQueue.messages] };
	}

	replace({ steering, followUp }: Queues): void {
		const { session } = this;
		const add = (message: Message, asPrompt: Enqueue, asItIs: (message: Message) => void): void => {
			const images = Array.isArray(message.content) ? message.content.slice(1) : [];
			if (message.role === "user") asPrompt.call(session, textOf(message), images);
			else asItIs.call(session.agent, message);
		};
		session.clearQueue();
		for (const message of steering) add(message, session._queueSteer, session.agent.steer);
		for (const message of followUp) add(message, session._queueFollowUp, session.agent.followUp);
	}

	gate(admits: (queue: keyof Queues) => boolean): (() => void)[] {
		const { agent } = this.session;
		const { steeringQueue, followUpQueue } = agent;
		return [
			wrap(agent, "hasQueuedMessages", (call) => admits("followUp") && call()),
			wrap(followUpQueue, "drain", (call) => (this.starting || admits("followUp") ? call() : [])),
			wrap(steeringQueue, "drain", (call) => {
				if (!this.starting) return admits("steering") ? call() : [];
				// A run looks for steering before its first request, and for follow-ups only after its last.
				const next = steeringQueue.messages.length > 0 ? call() : followUpQueue.drain();
				this.starting = false;
				return next;
			}),
		];
	}

	async startNext(): Promise<Retried["result"]> {
		this.starting = true;
		const result = await this.startRun();
		this.starting &&= result === "accepted";
		return result;
	}
}
