// Weighs a query before GraphQL validates it, which takes quadratic time in the number of fields.

import {
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  getNamedType,
  GraphQLError,
  type GraphQLNamedType,
  type GraphQLSchema,
  isObjectType,
  Kind,
  parse,
  type SelectionSetNode,
  valueFromASTUntyped,
} from 'graphql';
import { MAX_PAGE_SIZE } from '../experiments/paging.js';

const MAX_TOKENS = 10_000;
const MAX_DEPTH = 20;
const MAX_FIELDS = 1000;
const MAX_SAME_FIELD = 50;
const MAX_COST = 500_000;

/** A field costs 1, or what stands here. In a page, it counts once for each row that is asked for. */
const COSTS: Record<string, number> = {
  'Query.experiment': 100,
  'Query.trial': 100,
  'Query.nodes': 100,
  'Query.progress': 100,
  'Query.activity': 100,
  'Query.workspace': 100,
  'Query.transcript': 20_000,
  'Query.searchTranscripts': 250_000,
  'Query.matchExperiment': 2000,
  'Query.matchTrial': 20_000,
  'Experiment.failures': 50_000,
  'Query.plan': 50_000,
  'Experiment.plan': 50_000,
  'Query.modelFit': 50_000,
  'Query.leaderboard': 100_000,
  'Query.taskStats': 100_000,
  'Experiment.stateReason': 100,
  'Experiment.preflight': 100,
  'Experiment.trials': 100,
  'Query.speedRun': 20_000,
  'Query.speeds': 50_000,
  'Experiment.speeds': 50_000,
  'Experiment.ties': 50_000,
  ...Object.fromEntries(
    ['matrix', 'compare', 'decisions', 'engineUse', 'best', 'savings', 'review', 'spec'].map((name) => [
      `Experiment.${name}`,
      2000,
    ]),
  ),
};
const ROW_COST = { usual: 50, verification: 400 };

type Variables = Record<string, unknown>;

function tooComplex(message: string): GraphQLError {
  return new GraphQLError(message, { extensions: { code: 'TOO_COMPLEX' } });
}

class QueryCost {
  private fields = 0;
  private readonly timesAsked = new Map<string, number>();
  private readonly fragments = new Map<string, FragmentDefinitionNode>();
  private readonly weighed = new Set<SelectionSetNode>();
  private variables: Variables = {};

  constructor(
    private readonly schema: GraphQLSchema,
    private readonly document: DocumentNode,
  ) {
    for (const definition of document.definitions)
      if (definition.kind === Kind.FRAGMENT_DEFINITION) this.fragments.set(definition.name.value, definition);
  }

  /** Of the costliest operation. */
  cost(given: Variables): number {
    let most = 0;
    for (const [index, definition] of this.document.definitions.entries()) {
      if (definition.kind !== Kind.OPERATION_DEFINITION) continue;
      const defaults = (definition.variableDefinitions ?? []).map(
        ({ variable, defaultValue }) =>
          [variable.name.value, defaultValue && valueFromASTUntyped(defaultValue)] as const,
      );
      this.variables = { ...Object.fromEntries(defaults), ...given };
      const root = this.schema.getRootType(definition.operation) ?? undefined;
      most = Math.max(most, this.ofSelections(definition.selectionSet, root, [String(index)]));
    }
    // An unused fragment is validated too.
    for (const definition of this.document.definitions) {
      if (definition.kind === Kind.FRAGMENT_DEFINITION && !this.weighed.has(definition.selectionSet))
        this.ofSelections(definition.selectionSet, undefined, ['']);
    }
    return most;
  }

  private ofSelections(
    set: SelectionSetNode | undefined,
    type: GraphQLNamedType | undefined,
    path: string[],
  ): number {
    if (!set) return 0;
    if (path.length > MAX_DEPTH) throw tooComplex(`The query is nested more than ${MAX_DEPTH} deep`);
    this.weighed.add(set);
    let cost = 0;
    for (const selection of set.selections) {
      if (++this.fields > MAX_FIELDS)
        throw tooComplex(`The query has more than ${MAX_FIELDS} fields, with its fragments written out`);
      if (selection.kind === Kind.FIELD) cost += this.ofField(selection, type, path);
      else {
        const fragment =
          selection.kind === Kind.INLINE_FRAGMENT ? selection : this.fragments.get(selection.name.value);
        cost += this.ofSelections(fragment?.selectionSet, type, path);
      }
    }
    return cost;
  }

  private ofField(node: FieldNode, parent: GraphQLNamedType | undefined, above: string[]): number {
    const { name, alias = name, selectionSet, arguments: args } = node;
    const path = [...above, alias.value];
    const asAsked = [...above, name.value].join();
    const times = (this.timesAsked.get(asAsked) ?? 0) + 1;
    if (times > MAX_SAME_FIELD)
      throw tooComplex(`The query asks for one field more than ${MAX_SAME_FIELD} times`);
    this.timesAsked.set(asAsked, times);

    const field = isObjectType(parent) ? parent.getFields()[name.value] : undefined;
    const inner = this.ofSelections(selectionSet, getNamedType(field?.type), path);
    const own = COSTS[`${parent?.name}.${name.value}`] ?? 1;
    const paging = field?.args.find((arg) => arg.name === 'first');
    if (!paging) return own + inner;
    const first = args?.find((arg) => arg.name.value === 'first')?.value;
    const asked = first && valueFromASTUntyped(first, this.variables);
    const rows = Number(typeof asked === 'number' ? asked : paging.defaultValue);
    // A page that is too large has a refusal of its own.
    return (
      own +
      (rows > 0 && rows <= MAX_PAGE_SIZE
        ? rows * (ROW_COST[name.value === 'verification' ? name.value : 'usual'] + inner)
        : 0)
    );
  }
}

/** Throws a GraphQLError for a query that cannot be parsed, or is past a limit. */
export function admitQuery(schema: GraphQLSchema, query: string, variables: Variables = {}): void {
  let document: DocumentNode;
  try {
    document = parse(query, { maxTokens: MAX_TOKENS });
  } catch (error) {
    // The parser recurses.
    if (!(error instanceof GraphQLError)) throw tooComplex(`The query is nested more than ${MAX_DEPTH} deep`);
    throw new GraphQLError(error.message.slice(0, 300), {
      source: error.source,
      positions: error.positions,
      extensions: { code: 'GRAPHQL_PARSE_FAILED' },
    });
  }
  const cost = new QueryCost(schema, document).cost(variables);
  if (cost > MAX_COST)
    throw tooComplex(
      `The query costs ${cost}, and the limit is ${MAX_COST}. Ask for smaller pages, or fewer statistics`,
    );
}
