"""Rewrites syntax that the enclave's CPython lacks. The host's copy keeps the source as it is.

[*row for row in rows]        [item for row in rows for item in row]
{**part for part in parts}    {key: item for part in parts for key, item in {**part}.items()}
"""

import ast

KEY, ITEM = "__cleave_key__", "__cleave_item__"


def downgrade(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        match node:
            case (
                ast.ListComp(ast.Starred(items))
                | ast.SetComp(ast.Starred(items))
                | ast.GeneratorExp(ast.Starred(items))
            ):
                node.elt = ast.Name(ITEM)
                node.generators.append(_clause(ast.Name(ITEM, ast.Store()), items))
            case ast.DictComp(mapping, None):
                pairs = ast.Call(ast.Attribute(ast.Dict([None], [mapping]), "items"))
                targets: list[ast.expr] = [ast.Name(it, ast.Store()) for it in (KEY, ITEM)]
                node.key, node.value = ast.Name(KEY), ast.Name(ITEM)
                node.generators.append(_clause(ast.Tuple(targets, ast.Store()), pairs))
    return ast.fix_missing_locations(tree)


def _clause(target: ast.expr, items: ast.expr) -> ast.comprehension:
    return ast.comprehension(target, items, is_async=0)
