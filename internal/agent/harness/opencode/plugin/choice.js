// The agent, model and effort with which Usher's prompts are made.

import { settings } from "./settings.js";

/**
 * What a session last ran with.
 * @param {Session} [session]
 * @returns {Choice}
 */
export function choiceOf(session) {
  const { agent, model } = session ?? {};
  const variant = model?.variant === "default" ? undefined : model?.variant;
  return { agent, model: model && { providerID: model.providerID, modelID: model.id }, variant };
}

/**
 * Fills in what first leaves open. An effort belongs to its model.
 * @param {Choice} first
 * @param {Choice} second
 * @returns {Choice}
 */
export function combine(first, second) {
  return {
    agent: first.agent ?? second.agent,
    model: first.model ?? second.model,
    variant: first.variant ?? (first.model ? undefined : second.variant),
  };
}

/**
 * Checks the launch's choice. OpenCode would fail each turn for an unknown model, and ignore an unknown effort.
 * @param {API} api
 * @param {Config} config
 */
export async function checkModel(api, config) {
  const name = settings.model ? `${settings.model.providerID}/${settings.model.modelID}` : config.model;
  if (!name || !(settings.model || settings.effort)) return;
  /** @type {{providers: {id: string, models: Record<string, {variants?: object}>}[]}} */
  const { providers } = await api("get", "/config/providers");
  const [provider, ...rest] = name.split("/");
  const found = providers.find(({ id }) => id === provider)?.models[rest.join("/")];
  if (!found) throw new Error(`OpenCode has no model ${name}. \`usher models opencode\` lists them.`);
  const efforts = Object.keys(found.variants ?? {});
  if (settings.effort && !efforts.includes(settings.effort)) {
    throw new Error(`${name} has no effort ${settings.effort}. It has: ${efforts.join(", ") || "none"}.`);
  }
}
