CREATE TABLE public.indusagi_conversations (
    namespace text NOT NULL,
    id text NOT NULL,
    writer uuid,
    held_until timestamp with time zone,
    length integer DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    folder text,
    title text,
    latest text
)
WITH (fillfactor='70');

CREATE TABLE public.indusagi_format (
    version integer NOT NULL
);

CREATE TABLE public.indusagi_records (
    namespace text NOT NULL,
    id text NOT NULL,
    "position" integer NOT NULL,
    writer uuid NOT NULL,
    record text NOT NULL
);

INSERT INTO public.indusagi_conversations VALUES ('acme', 'sample', NULL, NULL, 8, 1619, '2027-01-02 14:22:06.215807+00', '"/project"', '"Fix \"größe\""', '"one two three four \u0000 😀 \ud83d"');

INSERT INTO public.indusagi_format VALUES (1);

INSERT INTO public.indusagi_records VALUES ('acme', 'sample', 1, 'a5a2c6db-18f8-4abd-b1e5-dfa5c493789c', '{"version":1,"type":"began","state":{"id":"sample","folder":"/project","title":"Fix \"größe\"","createdAt":1800000000000,"model":"scripted/sample","system":"Be brief.","tools":[],"briefing":{"folder":"/project","platform":"linux","date":"2027-01-15","rules":""},"messages":[],"tasks":[],"spent":{"usage":{"inputTokens":0,"outputTokens":0},"cost":0},"systemOverride":"Rhyme."}}');
INSERT INTO public.indusagi_records VALUES ('acme', 'sample', 2, 'a5a2c6db-18f8-4abd-b1e5-dfa5c493789c', '{"type":"user","message":{"role":"user","blocks":[{"kind":"text","text":"one\ntwo\r\nthree four  \u0000 😀 \ud83d"}]}}');
INSERT INTO public.indusagi_records VALUES ('acme', 'sample', 3, 'a5a2c6db-18f8-4abd-b1e5-dfa5c493789c', '{"type":"assistant","spent":{"usage":{"inputTokens":120,"outputTokens":30,"cacheReadTokens":80},"cost":0.25},"message":{"role":"assistant","origin":"scripted","blocks":[{"kind":"thinking","text":"Look first.","signature":"c2ln"},{"kind":"text","text":"Reading.","native":{"id":"m1"}},{"kind":"tool_call","id":"a","name":"read_file","input":{"path":"a.png"}},{"kind":"tool_call","id":"b","name":"update_task_list","input":{}}]}}');
INSERT INTO public.indusagi_records VALUES ('acme', 'sample', 4, 'a5a2c6db-18f8-4abd-b1e5-dfa5c493789c', '{"type":"result","result":{"kind":"tool_result","callId":"a","output":"an image","isError":false,"images":[{"kind":"image","mediaType":"image/png","data":"aGk="}]}}');
INSERT INTO public.indusagi_records VALUES ('acme', 'sample', 5, 'a5a2c6db-18f8-4abd-b1e5-dfa5c493789c', '{"type":"result","result":{"kind":"tool_result","callId":"b","output":"noted","isError":false},"tasks":[{"title":"Fix it","status":"in_progress"}]}');
INSERT INTO public.indusagi_records VALUES ('acme', 'sample', 6, 'a5a2c6db-18f8-4abd-b1e5-dfa5c493789c', '{"type":"spent","spent":{"usage":{"inputTokens":120,"outputTokens":30,"cacheReadTokens":80},"cost":0.25}}');
INSERT INTO public.indusagi_records VALUES ('acme', 'sample', 7, 'a5a2c6db-18f8-4abd-b1e5-dfa5c493789c', '{"type":"rebased","reason":"setup","changes":{"systemOverride":null,"model":"scripted/other"}}');
INSERT INTO public.indusagi_records VALUES ('acme', 'sample', 8, 'a5a2c6db-18f8-4abd-b1e5-dfa5c493789c', '{"type":"user","message":{"role":"user","runId":"r2","blocks":[{"kind":"text","text":"Go on."}]},"briefing":{"folder":"/project","platform":"linux","date":"2027-01-16","rules":""}}');

ALTER TABLE ONLY public.indusagi_conversations
    ADD CONSTRAINT indusagi_conversations_pkey PRIMARY KEY (namespace, id);

ALTER TABLE ONLY public.indusagi_format
    ADD CONSTRAINT indusagi_format_pkey PRIMARY KEY (version);

ALTER TABLE ONLY public.indusagi_records
    ADD CONSTRAINT indusagi_records_pkey PRIMARY KEY (namespace, id, "position");

CREATE INDEX indusagi_conversations_namespace_updated_at_idx ON public.indusagi_conversations USING btree (namespace, updated_at);

ALTER TABLE ONLY public.indusagi_records
    ADD CONSTRAINT indusagi_records_namespace_id_fkey FOREIGN KEY (namespace, id) REFERENCES public.indusagi_conversations(namespace, id) ON DELETE CASCADE;
