package llm

import (
	"bytes"

	"proxyd/internal/rawjson"
)

// MediaKind sorts files by what a seat needs in order to take them. The values appear in Quirks.Media.
type MediaKind string

// The kinds of file.
const (
	Image       MediaKind = "image"
	ImageURL    MediaKind = "image_url"
	Document    MediaKind = "document" // PDF; text documents become text
	DocumentURL MediaKind = "document_url"
	Audio       MediaKind = "audio"
	Video       MediaKind = "video"
	OtherFile   MediaKind = "file"
)

// MediaKinds lists them all. Only tests use it, one of them to keep the choices of Quirks.Media in step.
func MediaKinds() []MediaKind {
	return []MediaKind{Image, ImageURL, Document, DocumentURL, Audio, Video, OtherFile}
}

// IsImage reports whether the kind needs a seat with vision.
func (k MediaKind) IsImage() bool { return k == Image || k == ImageURL }

// InlineFile describes base64 data of the given MIME type.
func InlineFile(mime, data rawjson.Str) *File {
	file := &File{Kind: OtherFile, MIME: mime, Data: data}
	switch family, _, _ := bytes.Cut(mime.Bytes(), []byte("/")); {
	case mime.Is("application/pdf"):
		file.Kind = Document
	case string(family) == "image":
		file.Kind = Image
	case string(family) == "audio":
		file.Kind = Audio
	case string(family) == "video":
		file.Kind = Video
	}
	return file
}

// LinkedFile describes a URL. A base64 data URL gives an inline file, and any other a file of the given kind.
func LinkedFile(kind MediaKind, url rawjson.Str) *File {
	const longestHeader = 256
	if rest, ok := url.CutPrefix("data:"); ok {
		if header, _, ok := bytes.Cut(rest[:min(len(rest), longestHeader)], []byte(";base64,")); ok {
			mime, _, _ := bytes.Cut(header, []byte(";"))
			return InlineFile(mime, rest[len(header)+len(";base64,"):])
		}
	}
	return &File{Kind: kind, URL: url}
}

// IsText reports whether the file is inline text, which any seat can take once it is decoded.
func (f *File) IsText() bool {
	_, text := f.MIME.CutPrefix("text/")
	return len(f.URL) == 0 && (text || f.MIME.Is("application/json"))
}

// WriteURL writes the file's URL, or a data URL that holds it.
func (f *File) WriteURL(w *rawjson.Writer) *rawjson.Writer {
	if len(f.URL) > 0 {
		return w.Str(f.URL)
	}
	return w.Str(rawjson.Str("data:"), f.MIME, rawjson.Str(";base64,"), f.Data)
}
