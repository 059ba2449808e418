import type { Link } from "../link.ts";
import { matching } from "../usage/plan.ts";
import { refusalHeaders } from "../usage/plans.gen.ts";
import { type Request, RequestWait } from "./request-wait.ts";

type Stream = Pi.AssistantMessageEventStream;
type Event = Parameters<Stream["push"]>[0];
type Failure = Extract<Event, { type: "error" }>;

export interface Options {
	signal?: AbortSignal;
	apiKey?: string;
	headers?: object;
	onResponse?(response: { status: number; headers: Record<string, string> }, ...rest: unknown[]): unknown;
}

/**
 * Each subagent's last request whose wait has ended without a reply. Its host tries that again by itself, which must
 * start no new wait, and after a real wait, which may have been cancelled, must not be sent either.
 */
const givenUp = new Map<string, { request: string; failure?: Failure }>();

/** Passes a reply on to `out`, but keeps a limit from it: that is waited out, and the request is sent again. */
export class Relay {
	private readonly request: Request;
	private readonly options: Options;
	private readonly out: Stream;
	private wait?: RequestWait;
	private hasOutput = false;
	private headers: Record<string, string> = {};

	constructor(request: Request, options: Options, out: Stream) {
		this.request = request;
		this.options = options;
		this.out = out;
	}

	async run(send: (options: Options) => Stream, newLink: () => Link): Promise<void> {
		const { request, options, out } = this;
		const key = `${request.model.id} ${request.messages.findLast(({ role }) => role !== "assistant")?.timestamp}`;
		const earlier = givenUp.get(request.sessionId);
		const isRepeat = earlier?.request === key;
		const giveUp = (): void => void this.wait?.close();
		options.signal?.addEventListener("abort", giveUp);
		let last: Event;
		try {
			last = isRepeat && earlier.failure ? structuredClone(earlier.failure) : await this.passOn(send, options);
			while (this.isRefusal(last) && !isRepeat) {
				this.wait ??= new RequestWait(request, newLink());
				if (await this.wait.refused(last.error, { headers: this.headers })) {
					last = await this.passOn(send, await this.withFreshLogin());
					continue;
				}
				if (this.wait.isLimit)
					givenUp.set(request.sessionId, { request: key, failure: this.wait.hasWaited ? last : undefined });
				break;
			}
		} catch (error) {
			last = this.failure(String((error as Error)?.message ?? error));
		}
		options.signal?.removeEventListener("abort", giveUp);
		if (options.signal?.aborted && last.type === "error") {
			last = {
				type: "error",
				reason: "aborted",
				error: { ...last.error, stopReason: "aborted", errorMessage: "Request was aborted" },
			};
		} else if (this.hasOutput) this.wait?.answered();
		// The subagent's process may end as soon as it has its reply.
		await this.wait?.close();
		out.push(last);
		out.end();
	}

	private isRefusal(last: Event): last is Failure {
		return last.type === "error" && last.reason === "error" && !this.hasOutput && !this.options.signal?.aborted;
	}

	/** Passes on all but the last event, which it returns. Until there is output, that includes the start. */
	private async passOn(send: (options: Options) => Stream, options: Options): Promise<Event> {
		const onResponse: Options["onResponse"] = (response, ...rest) => {
			this.headers = response.status === 429 ? matching(refusalHeaders, response.headers) : {};
			return options.onResponse?.(response, ...rest);
		};
		const unsent: Event[] = [];
		for await (const event of send({ ...options, onResponse })) {
			if (event.type === "error") return event;
			unsent.push(event);
			if (event.type === "start") continue;
			if (!this.hasOutput) this.wait?.answering();
			this.hasOutput = true;
			for (const passed of unsent.splice(0)) if (passed.type !== "done") this.out.push(passed);
			if (event.type === "done") return event;
		}
		return this.failure("The provider's stream ended without a reply");
	}

	/** A provider is given its token with the request, and that may have expired meanwhile. */
	private async withFreshLogin(): Promise<Options> {
		const { options, request } = this;
		const login = await request.registry.getApiKeyAndHeaders(request.model);
		if (!login.ok || (!options.apiKey && !options.headers)) return options;
		return { ...options, apiKey: options.apiKey && login.apiKey, headers: { ...options.headers, ...login.headers } };
	}

	private failure(errorMessage: string): Failure {
		const { api, provider, id: model } = this.request.model;
		const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
		const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
		const error = {
			role: "assistant",
			content: [],
			api,
			provider,
			model,
			usage,
			stopReason: "error",
			errorMessage,
			timestamp: Date.now(),
		};
		return { type: "error", reason: "error", error: error as Pi.AssistantMessage };
	}
}
