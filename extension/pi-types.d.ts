// The types of Pi's that describe both hosts. They are global because OMP's loader follows even an import of types,
// and may refuse one that names a package of Pi's.
declare namespace Pi {
	type AssistantMessage = import("@earendil-works/pi-ai").AssistantMessage;
	type AssistantMessageEventStream = import("@earendil-works/pi-ai").AssistantMessageEventStream;
	type Model = import("@earendil-works/pi-ai").Model<import("@earendil-works/pi-ai").Api>;
	type ThinkingLevel = import("@earendil-works/pi-ai").ThinkingLevel;
	type Exports = typeof import("@earendil-works/pi-coding-agent");
	type ExtensionAPI = import("@earendil-works/pi-coding-agent").ExtensionAPI;
	type ExtensionContext = import("@earendil-works/pi-coding-agent").ExtensionContext;
	type ExtensionCommandContext = import("@earendil-works/pi-coding-agent").ExtensionCommandContext;
	type ProviderStreamEvent = import("@earendil-works/pi-coding-agent").ProviderStreamEvent;
}
