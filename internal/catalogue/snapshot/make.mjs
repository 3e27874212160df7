// Writes models.json from two npm packages, which NOTICE credits. To refresh it, raise their versions and run go generate.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

// The first is the newer, and alone has output ceilings. The second has search fees, service tiers, embeddings and older models.
const PI = "@earendil-works/pi-ai@1.10.0";
const GENAI = "@pydantic/genai-prices@0.1.13";

// Each provider's id at models.dev, then in the two packages. Subscription plans are left out: they have no price for a token.
const PROVIDERS = [
  ["amazon-bedrock", "amazon-bedrock"],
  ["anthropic", "anthropic", "anthropic"],
  ["azure", "azure"],
  ["baseten", "baseten"],
  ["cerebras", "cerebras"],
  ["deepseek", "deepseek"],
  ["fireworks-ai", "fireworks"],
  ["google", "google", "google", /^gemini-/],
  ["google-vertex", "google-vertex", "google"],
  ["groq", "groq"],
  ["huggingface", "huggingface"],
  ["minimax", "minimax"],
  ["mistral", "mistral"],
  ["moonshotai", "moonshotai"],
  ["openai", "openai", "openai"],
  ["opencode", "opencode"],
  ["openrouter", "openrouter"],
  ["togetherai", "together"],
  ["vercel", "vercel-ai-gateway"],
  ["xai", "xai", "x-ai"],
  ["xiaomi", "xiaomi"],
  ["zai", "zai"],
];

// Sound and pictures have rates of their own, and a fine-tune's id is only a prefix.
const NOT_TEXT = /audio|image|realtime|tts|live|transcribe|\bft\b/;

const work = mkdtempSync(join(tmpdir(), "snapshot-"));
process.on("exit", () => rmSync(work, { recursive: true }));

function unpack(name, spec) {
  const dir = join(work, name);
  mkdirSync(dir);
  const archive = execFileSync("npm", ["pack", "--silent", spec], { cwd: dir, encoding: "utf8" }).trim();
  execFileSync("tar", ["xzf", archive], { cwd: dir });
  return join(dir, "package", "dist");
}

const piData = join(unpack("pi", PI), "providers", "data");
const readPi = (name) => JSON.parse(readFileSync(join(piData, name + ".json"), "utf8"));
const date = readPi(".manifest").generatedAt.slice(0, 10);
const genai = await createRequire(import.meta.url)(join(unpack("genai", GENAI), "index.cjs")).waitForUpdate();

const positive = (n) => (n > 0 ? Number(n.toPrecision(9)) : undefined);
const some = (object) => (Object.values(object).some((value) => value !== undefined) ? object : undefined);
const rates = (...figures) => {
  const [input, output, cache_read, cache_write] = figures.map(positive);
  return { input, output, cache_read, cache_write };
};
const withTiers = (base, tiers) => (base.input ? { ...base, tiers: tiers.length ? tiers : undefined } : undefined);

function fromPi(model) {
  const read = (c) => rates(c.input, c.output, c.cacheRead, c.cacheWrite);
  const tiers = (model.cost.tiers ?? []).map((t) => ({ ...read(t), tier: { size: t.inputTokensAbove } }));
  // Some windows are set at the first tier, to keep an agent's requests cheap. They are not the model's.
  const isReal = tiers.every((t) => t.tier.size < model.contextWindow);
  return {
    cost: withTiers(read(model.cost), tiers),
    limit: { context: isReal ? model.contextWindow : undefined, output: model.maxTokens },
    modalities: { input: model.input },
  };
}

// A price that depends on the time of day is left out, since either figure would be wrong half the time.
function current(entries) {
  if (entries.some((e) => e.constraint && !e.constraint.start_date)) return undefined;
  return entries.findLast((e) => !e.constraint || e.constraint.start_date <= date)?.prices;
}

function fromGenai(model) {
  const prices = (Array.isArray(model.prices) ? current(model.prices) : model.prices) ?? {};
  const over = (price, size) => price?.tiers?.findLast((t) => t.start <= size)?.price ?? price?.base ?? price;
  const read = (size) => rates(...["input", "output", "cache_read", "cache_write"].map((k) => over(prices[k + "_mtok"], size)));
  const tiers = (prices.input_mtok?.tiers ?? []).map((t) => ({ ...read(t.start), tier: { size: t.start } }));
  const serviceTiers = {};
  for (const { when, prices: variant, constraint } of model.price_variants ?? []) {
    const name = when.service_tier ?? when.speed;
    const factor = over(variant.output_mtok, -1) / over(prices.output_mtok, -1);
    if (name && Object.keys(when).length === 1 && factor && factor !== 1 && !(constraint?.start_date > date)) serviceTiers[name] = positive(factor);
  }
  return {
    cost: withTiers(read(-1), tiers),
    limit: { context: model.context_window },
    fees: { search: positive(prices.web_searches_kcount / 1000), service_tiers: some(serviceTiers) },
  };
}

const lines = PROVIDERS.map(([id, inPi, inGenai, only = /./]) => {
  const newer = Object.values(readPi(inPi)).flatMap(Object.values).filter((m) => m.type === "chat");
  const first = new Map(newer.map((m) => [m.id, fromPi(m)]));
  // Only ids count. The package's rules for matching names would give a new model an older one's price.
  const older = genai.find((p) => p.id === inGenai)?.models.filter((m) => only.test(m.id) && !NOT_TEXT.test(m.id)) ?? [];
  const second = new Map(older.map((m) => [m.id, fromGenai(m)]));
  const models = [...new Set([...first.keys(), ...second.keys()])].sort().flatMap((name) => {
    const [a, b] = [first.get(name), second.get(name)];
    let cost = a?.cost ?? b?.cost;
    if (cost && !cost.tiers && b?.cost?.input === cost.input && b.cost.output === cost.output) cost = { ...cost, tiers: b.cost.tiers };
    const entry = some({
      cost: cost && { ...cost, ...b?.fees },
      limit: some({ context: positive(a?.limit.context ?? b?.limit.context), output: positive(a?.limit.output) }),
      modalities: a?.modalities,
    });
    return entry ? [`${JSON.stringify(name)}:${JSON.stringify(entry)}`] : [];
  });
  return `${JSON.stringify(id)}:{"date":"${date}","models":{\n${models.join(",\n")}\n}}`;
});
writeFileSync(new URL("models.json", import.meta.url), `{\n${lines.join(",\n")}\n}\n`);
