// Generated from internal/usage/plans by "make generate". Do not edit.
import type { Plan } from "./plan.ts";

export const refusalHeaders: RegExp = /retry-after|ratelimit|^x-codex-(primary|secondary)/;

export const plans: Plan[] = [
	{
		"providers": [
			"anthropic"
		],
		"origins": [
			"https://api.anthropic.com"
		],
		"tokenPrefix": "sk-ant-oat",
		"ownerHeader": "anthropic-organization-id",
		"liveHeaders": "^anthropic-ratelimit-unified-"
	},
	{
		"providers": [
			"openai-codex",
			"openai"
		],
		"origins": [
			"https://chatgpt.com"
		],
		"claims": [
			[
				"https://api.openai.com/auth",
				"chatgpt_account_id"
			],
			[
				"https://api.openai.com/auth",
				"chatgpt_user_id"
			]
		],
		"liveHeaders": "^x-codex-(active-limit|.*limit-name|(.*-)?(primary|secondary)-(used-percent|window-minutes|reset-at|reset-after-seconds))$",
		"liveEvent": "codex.rate_limits",
		"liveEventKeep": [
			"rate_limits",
			"additional_rate_limits",
			"metered_limit_name"
		]
	},
	{
		"providers": [
			"github-copilot"
		],
		"tokenPattern": "^tid=([^;]+)",
		"liveHeaders": "^x-(usage-ratelimit|quota-snapshot)-"
	},
	{
		"providers": [
			"kimi-coding",
			"kimi-code"
		],
		"origins": [
			"https://api.kimi.com"
		],
		"claims": [
			[
				"sub"
			]
		]
	},
	{
		"providers": [
			"minimax",
			"minimax-cn",
			"minimax-code",
			"minimax-code-cn"
		],
		"origins": [
			"https://api.minimax.io",
			"https://api.minimaxi.com"
		]
	},
	{
		"providers": [
			"opencode-go"
		],
		"origins": [
			"https://opencode.ai"
		],
		"sideRequests": {
			"providers": [
				"opencode",
				"opencode-go",
				"opencode-zen"
			],
			"origin": "https://opencode.ai",
			"headers": {
				"x-opencode-client": "pi",
				"x-opencode-session": "{session}"
			}
		}
	},
	{
		"providers": [
			"zai",
			"zai-coding-cn",
			"zhipu-coding-plan"
		],
		"origins": [
			"https://api.z.ai",
			"https://open.bigmodel.cn"
		]
	}
];
