// Written by scripts/update-token-shapes.mjs. Run that, and don't edit this file.
/*!
 * These patterns are from @secretlint/secretlint-rule-preset-recommend 12.0.0.
 *
 * Copyright (c) 2020 azu
 *
 * Permission is hereby granted, free of charge, to any person obtaining a copy
 * of this software and associated documentation files (the "Software"), to deal
 * in the Software without restriction, including without limitation the rights
 * to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
 * copies of the Software, and to permit persons to whom the Software is
 * furnished to do so, subject to the following conditions:
 *
 * The above copyright notice and this permission notice shall be included in all
 * copies or substantial portions of the Software.
 *
 * THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
 * IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
 * FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
 * AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
 * LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
 * OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
 * SOFTWARE.
 */
export const SECRETLINT_SHAPES = [
  {
    prefixes: ["A3T", "AKIA", "AGPA", "AIDA", "AROA", "AIPA", "ANPA", "ANVA", "ASIA"],
    pattern: "(A3T[A-Z0-9]|AKIA|AGPA|AIDA|AROA|AIPA|ANPA|ANVA|ASIA)[A-Z0-9]{16}\\b",
  },
  { prefixes: ["npm_"], pattern: "npm_[A-Za-z0-9_]{36}(?![A-Za-z0-9_])" },
  {
    prefixes: ["xoxb-", "xoxp-", "xapp-", "xoxa-", "xoxo-", "xoxr-"],
    pattern: "(?:xoxb|xoxp|xapp|xoxa|xoxo|xoxr)-(?:\\d-)?(?:[a-zA-Z0-9]{1,40}-)+[a-zA-Z0-9]{1,40}\\b",
  },
  {
    prefixes: ["https://hooks.slack.com/services/T"],
    pattern: "https:\\/\\/hooks\\.slack\\.com\\/services\\/T[a-zA-Z0-9]{1,40}\\/B[a-zA-Z0-9]{1,40}\\/[a-zA-Z0-9]{1,40}",
  },
  {
    prefixes: ["sk-"],
    pattern:
      "sk-(?:proj|svcacct|admin)-(?:[A-Za-z0-9_-]{74}|[A-Za-z0-9_-]{58})T3BlbkFJ(?:[A-Za-z0-9_-]{74}|[A-Za-z0-9_-]{58})\\b|sk-[a-zA-Z0-9]{20}T3BlbkFJ[a-zA-Z0-9]{20}",
  },
  { prefixes: ["sk-ant-api0"], pattern: "sk-ant-api0\\d-[A-Za-z0-9_-]{90,128}AA(?![A-Za-z0-9_-])" },
  { prefixes: ["gsk_"], pattern: "gsk_[a-zA-Z0-9]{52}(?![a-zA-Z0-9])" },
  { prefixes: ["hf_"], pattern: "hf_[a-zA-Z]{34}(?![a-zA-Z])" },
  { prefixes: ["lin_api_"], pattern: "lin_api_[a-zA-Z0-9_]{32,128}(?![a-zA-Z0-9_])" },
  { prefixes: ["ntn_"], pattern: "ntn_[0-9]{11}[A-Za-z0-9]{35}(?![A-Za-z0-9])" },
  { prefixes: ["SG."], pattern: "SG\\.\\w{1,128}\\.\\w{1,128}([-_]?)\\w{1,128}(?!\\w)" },
  {
    prefixes: ["shppa_", "shpca_", "shpat_", "shpss_"],
    pattern: "(shppa|shpca|shpat|shpss)_[a-zA-Z0-9]{32,64}(?![a-zA-Z0-9])",
  },
  {
    prefixes: ["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
    pattern: "(?<type>ghp|gho|ghu|ghs|ghr)_[A-Za-z0-9_]{36}(?![A-Za-z0-9_])",
  },
  { prefixes: ["github_pat_"], pattern: "(?<type>github_pat)_[A-Za-z0-9_]{82}(?![A-Za-z0-9_])" },
  { prefixes: ["glpat-"], pattern: "glpat-[A-Za-z0-9_-]{20,128}(?![A-Za-z0-9_-])" },
  { prefixes: ["glc_"], pattern: "glc_[A-Za-z0-9+/]{32,400}={0,2}(?![A-Za-z0-9+/=])" },
  { prefixes: ["glsa_"], pattern: "glsa_[A-Za-z0-9]{32}_[A-Fa-f0-9]{8}(?![A-Fa-f0-9])" },
  { prefixes: ["ops_"], pattern: "ops_(ey[A-Za-z0-9+/=]{100,1280}fQ={0,2})(?![A-Za-z0-9+/=])" },
  { prefixes: ["hvs."], pattern: "hvs\\.[A-Za-z0-9_-]{90,120}(?![A-Za-z0-9_-])" },
  { prefixes: ["hvb."], pattern: "hvb\\.[A-Za-z0-9_-]{138,300}(?![A-Za-z0-9_-])" },
  { prefixes: ["hvr."], pattern: "hvr\\.[A-Za-z0-9_-]{90,120}(?![A-Za-z0-9_-])" },
  {
    prefixes: ["vcp_", "vci_", "vca_", "vcr_", "vck_"],
    pattern: "(?<prefix>vcp|vci|vca|vcr|vck)_[A-Za-z0-9]{20,60}(?![A-Za-z0-9])",
  },
  { prefixes: ["dapi"], pattern: "dapi[A-Fa-f0-9]{32}(?:-[0-9])?(?![A-Fa-f0-9])" },
  { prefixes: ["dckr_pat_"], pattern: "dckr_pat_[a-zA-Z0-9_-]{27}(?![a-zA-Z0-9_-])" },
  { prefixes: ["figd_"], pattern: "figd_[A-Za-z0-9_-]{40,200}(?![A-Za-z0-9_-])" },
];
