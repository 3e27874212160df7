package dialect

import (
	"proxyd/internal/dialect/chat"
	"proxyd/internal/dialect/gemini"
	"proxyd/internal/dialect/messages"
	"proxyd/internal/dialect/responses"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Guess returns the dialect that a saved request looks like, for when there is no route to say.
// A body that Messages and Chat would read alike is taken for Messages.
func Guess(body []byte) llm.Dialect {
	var doc rawjson.Doc
	root, _ := doc.Parse(body) // the dialect's parser will say what is wrong
	isChat := root.Get("functions").IsSet() || root.Get("max_completion_tokens").IsSet() || root.Get("response_format").IsSet()
	for tool := range root.Get("tools").Items() {
		isChat = isChat || tool.Get("function").IsSet() || tool.Get("custom").IsSet()
	}
	for message := range root.Get("messages").Items() {
		role := message.Get("role")
		isChat = isChat || role.Is("tool") || role.Is("developer") || message.Get("tool_calls").IsSet()
		for part := range message.Get("content").Items() {
			isChat = isChat || part.Get("type").Is("image_url")
		}
	}
	switch {
	case root.Get("contents").IsSet():
		return gemini.Dialect{}
	case root.Get("input").IsSet():
		return responses.Dialect{}
	case isChat:
		return chat.Dialect{}
	}
	return messages.Dialect{}
}
