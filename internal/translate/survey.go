package translate

import (
	"slices"

	"proxyd/internal/llm"
)

// Survey is what a request holds, found in one walk over its parts so that no gate has to walk them again.
type Survey struct {
	// Tokens estimates the prompt: system, history and tools.
	Tokens int64
	// DeferredTokens is the part of Tokens that a seat of the client's dialect hides from its model.
	DeferredTokens int64

	Media     []llm.MediaKind
	HasImages bool
	// Opaque names the first part that only a seat of the client's dialect can read.
	Opaque string
}

// The estimate needs no tokenizer: it has only to pick a seat, and to stand in for usage that never came.
const (
	bytesPerToken     = 4
	tokensPerMessage  = 4
	tokensPerImage    = 1600 // vendors scale a larger image down to about this
	fileBytesPerToken = 40   // of base64: a page or a second of sound is tens of kilobytes
)

// TokensIn estimates the tokens in so many bytes of text.
func TokensIn(bytes int64) int64 { return (bytes + bytesPerToken - 1) / bytesPerToken }

// SurveyOf walks the request.
func SurveyOf(r *llm.Request) Survey {
	s := Survey{Tokens: tokensOf(r.System) + TokensIn(int64(len(r.Format.Schema)))}
	s.note(r.System)
	for i := range r.Messages {
		s.Tokens += tokensPerMessage + tokensOf(r.Messages[i].Parts)
		s.note(r.Messages[i].Parts)
	}
	for i := range r.Tools {
		tool := &r.Tools[i]
		tokens := tokensPerMessage + TokensIn(int64(len(tool.Name)+len(tool.Description)+len(tool.Schema)+len(tool.Grammar)))
		if s.Tokens += tokens; tool.Deferred {
			s.DeferredTokens += tokens
		}
	}
	return s
}

func (s *Survey) note(parts []llm.Part) {
	for i := range parts {
		part := &parts[i]
		s.HasImages = s.HasImages || part.File != nil && part.File.Kind.IsImage()
		switch {
		case part.Kind == llm.Result:
			s.note(part.Content)
		case part.Kind == llm.Opaque && s.Opaque == "":
			s.Opaque = "block " + part.Name.String()
		case part.Kind != llm.Media:
		case part.File.IsText():
			if _, err := decodeText(part.File); err != nil {
				s.Opaque = "a text file that is not base64"
			}
		case !slices.Contains(s.Media, part.File.Kind):
			s.Media = append(s.Media, part.File.Kind)
		}
	}
}

func tokensOf(parts []llm.Part) int64 {
	var tokens, bytes int64
	for i := range parts {
		switch part := &parts[i]; {
		case part.File != nil && part.File.IsText():
			bytes += int64(len(part.File.Data)) * 3 / 4
		case part.File != nil && part.File.Kind.IsImage():
			tokens += tokensPerImage
		case part.File != nil:
			tokens += max(tokensPerImage, int64(len(part.File.Data))/fileBytesPerToken)
		case part.Kind == llm.Record || part.Kind == llm.Opaque:
			bytes += int64(len(part.Src.Raw()))
		default:
			bytes += int64(len(part.Text) + len(part.Name) + len(part.Args))
			if part.Kind == llm.Result {
				tokens += tokensPerMessage + tokensOf(part.Content)
			}
		}
	}
	return tokens + TokensIn(bytes)
}
