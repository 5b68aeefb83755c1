CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'The ledger is insert-only: % on "%" is refused', TG_OP, TG_TABLE_NAME;
END;
$$;

DO $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY ARRAY[
    'TaskVersion', 'TaskPush', 'WeightsPush', 'Experiment', 'ExperimentEvent', 'Trial', 'Attempt',
    'AttemptStart', 'AttemptEnd', 'Supersession', 'Delivery', 'Artifact', 'Bench', 'ModelLoad', 'Grading',
    'Finding', 'Score', 'SealedSet', 'SealedTask', 'SealedUse', 'Demotion', 'Preflight', 'SoundTask',
    'ImportedResult', 'Analysis', 'Amendment', 'AmendmentEnd'
  ] LOOP
    EXECUTE format(
      'CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON %I FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()',
      name
    );
  END LOOP;
END;
$$;
