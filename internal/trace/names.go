package trace

import "go.opentelemetry.io/otel/attribute"

// Every attribute's name. The GenAI conventions are still in development, so expect those to change.
//
//nolint:gosec // these tokens are no credentials
const (
	operationName    attribute.Key = "gen_ai.operation.name"
	providerName     attribute.Key = "gen_ai.provider.name"
	conversationID   attribute.Key = "gen_ai.conversation.id"
	requestModel     attribute.Key = "gen_ai.request.model"
	requestStream    attribute.Key = "gen_ai.request.stream"
	responseModel    attribute.Key = "gen_ai.response.model"
	timeToFirstChunk attribute.Key = "gen_ai.response.time_to_first_chunk"
	inputTokens      attribute.Key = "gen_ai.usage.input_tokens" // cached ones included
	outputTokens     attribute.Key = "gen_ai.usage.output_tokens"
	cacheReadTokens  attribute.Key = "gen_ai.usage.cache_read.input_tokens"
	cacheWriteTokens attribute.Key = "gen_ai.usage.cache_creation.input_tokens"
	reasoningTokens  attribute.Key = "gen_ai.usage.reasoning.output_tokens"

	errorType      attribute.Key = "error.type"
	responseStatus attribute.Key = "http.response.status_code"
	serverAddress  attribute.Key = "server.address"
	serviceName    attribute.Key = "service.name"
	serviceVersion attribute.Key = "service.version"
	serviceNode    attribute.Key = "service.instance.id"

	requestID      attribute.Key = "proxyd.request_id"
	agentName      attribute.Key = "proxyd.agent"
	requested      attribute.Key = "proxyd.requested"
	seated         attribute.Key = "proxyd.seated"
	diverted       attribute.Key = "proxyd.diverted"
	outcome        attribute.Key = "proxyd.outcome"
	seatName       attribute.Key = "proxyd.seat"
	reason         attribute.Key = "proxyd.reason"
	costUSD        attribute.Key = "proxyd.cost_usd"
	usageEstimated attribute.Key = "proxyd.usage_estimated"
)

// conventionalProvider is the conventions' name for a provider, or else proxyd's own.
func conventionalProvider(provider string) string {
	switch provider {
	case "azure":
		return "azure.ai.openai"
	case "bedrock":
		return "aws.bedrock"
	case "gemini":
		return "gcp.gemini"
	case "vertex":
		return "gcp.vertex_ai"
	case "mistral":
		return "mistral_ai"
	case "moonshot":
		return "moonshot_ai"
	case "xai":
		return "x_ai"
	}
	return provider
}
