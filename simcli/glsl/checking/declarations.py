"""Checks the declarations of variables, structs, interface blocks and functions."""

from simcli.glsl import tree
from simcli.glsl.checking.builder import TreeBuilder, completed
from simcli.glsl.checking.expressions import Expressions
from simcli.glsl.checking.scopes import Scopes
from simcli.glsl.parsing import syntax
from simcli.glsl.parsing.cursor import INTERPOLATIONS, PRECISIONS, STORAGES
from simcli.glsl.types import UNSIZED, VOID, Type

_ORDER = (("precise",), ("invariant",), INTERPOLATIONS, ("centroid",), STORAGES, PRECISIONS)
_BLOCK_LAYOUTS = ("shared", "packed", "std140", "row_major", "column_major")
_COORDINATE_LAYOUTS = ("origin_upper_left", "pixel_center_integer")


class Declarations:
    def __init__(self, scopes: Scopes, builder: TreeBuilder, expressions: Expressions) -> None:
        self.globals = [variable for variable in scopes.built_in.values() if variable.storage != "const"]
        self._scopes, self._builder, self._expressions, self._error = scopes, builder, expressions, scopes.error
        self._structs = 0
        self._blocks: set[tuple[str, str]] = set()

    def variables(self, node: syntax.Declaration) -> list[tree.Statement]:
        if node.type is None:
            self._requalify(node)
            return []
        storage, base = self._storage(node.qualifiers, node.line), self._type(node.type)
        declared: list[tree.Statement] = []
        for declarator in node.declarators:
            type = self._expressions.sized(base, declarator.sizes, declarator.line)
            variable = tree.Variable(declarator.name, type, declarator.line, storage)
            value = self._initial_value(variable, declarator.initializer)
            self._qualify(variable, node.qualifiers)
            if earlier := self._redeclared(variable):
                if value:
                    earlier.writes += 1
                    declared.append(tree.Assignment(node.line, tree.Load(earlier, node.line), value))
                continue
            self._add(variable)
            if storage in ("", "const") and not variable.constant:
                declared.append(tree.Declare(variable, value))
        return declared

    def interface(self, node: syntax.Interface) -> None:
        line, name, storage = node.line, node.type.name, self._storage(node.qualifiers, node.line)
        if storage not in ("uniform", "out" if self._scopes.stage == "vertex" else "in"):
            raise self._error(line, f"a {self._scopes.stage} shader cannot have this kind of block")
        if name == "gl_PerVertex" and storage == "out":
            return
        if (name, storage) in self._blocks or name.startswith("gl_") or name in self._scopes.stack[-1]:
            raise self._error(line, f"the name `{name}` is taken", "Choose another.")
        self._blocks.add((name, storage))
        self._scopes.blocks.add(name)
        self._layout(node.qualifiers, line, storage, in_block=True)
        members = []
        for member in node.type.members or ():
            if self._storage(member.qualifiers, member.line, storage) != storage:
                raise self._error(member.line, f"a member of this block can only be `{storage}`")
            self._layout(member.qualifiers, member.line, storage, in_block=True)
            for variable in self._members(member):
                variable.storage = storage
                self._qualify(variable, syntax.Qualifiers(member.qualifiers.words))
                if variable.type.is_opaque:
                    raise self._error(variable.line, "a block cannot hold a sampler")
                members.append(variable)
        if node.instance:
            type = self._expressions.sized(self._struct(name, members, line), node.instance.sizes, line)
            members = [tree.Variable(node.instance.name, type, line, storage, block=name, members=members)]
        for variable in members:
            self._add(variable)

    def function(self, node: syntax.Function) -> tree.Function:
        """The function that it declares, which a prototype may have declared before."""
        line, scopes = node.line, self._scopes
        self._allow_only(node.qualifiers, line, (*PRECISIONS, "precise"), "a function's result")
        returns = self._type(node.returns)
        if returns.is_opaque or _lacks_size(returns):
            raise self._error(line, f"a function cannot return {returns}")
        pairs = [self._parameter(*parameter) for parameter in node.parameters]
        parameters, directions = [variable for variable, _ in pairs], tuple(direction for _, direction in pairs)
        function = tree.Function(node.name, line, returns, parameters, directions)
        if node.name == "main" and (parameters or returns != VOID):
            raise self._error(line, "main takes no parameters and returns void")
        overloads = scopes.stack[1].get(node.name)
        if not isinstance(overloads, list):
            scopes.declare(node.name, [function], line, scopes.stack[1])
            return function
        scopes.count_operations(len(overloads), line, folded=True)
        earlier = next((other for other in overloads if other.types == function.types), None)
        if earlier is None:
            overloads.append(function)
            return function
        constants = [[parameter.storage for parameter in each.parameters] for each in (earlier, function)]
        if (earlier.returns, earlier.directions, constants[0]) != (returns, directions, constants[1]):
            raise self._error(line, f"`{node.name}` was declared with another result or other qualifiers")
        if node.body:
            if earlier.body is not None:
                raise self._error(line, f"`{node.name}` is already defined with these parameters")
            earlier.parameters, earlier.line = parameters, line
        return earlier

    def _parameter(
        self, qualifiers: syntax.Qualifiers, type_name: syntax.TypeName, declarator: syntax.Declarator
    ) -> tuple[tree.Variable, str]:
        line, words = declarator.line, qualifiers.words
        self._allow_only(qualifiers, line, (*PRECISIONS, "const", "in", "out", "inout", "precise"), "a parameter")
        type = self._expressions.sized(self._type(type_name), declarator.sizes, line)
        reads, writes = "in" in words or "inout" in words, "out" in words or "inout" in words
        if not type.size or _lacks_size(type) or type_name.members:
            raise self._error(line, f"a parameter cannot be {type}")
        if writes and (type.is_opaque or "const" in words):
            raise self._error(line, "neither a constant nor a sampler can be an `out` parameter")
        self._check_precision(words, type, line)
        variable = tree.Variable(declarator.name, type, line, "const" if "const" in words else "")
        return variable, "inout" if reads and writes else "out" if writes else "in"

    def _add(self, variable: tree.Variable) -> None:
        self._scopes.declare(variable.name, variable, variable.line)
        if self._scopes.is_global:
            self.globals.append(variable)
        elif not variable.constant:
            self._scopes.function.variables[variable] = None

    def _redeclared(self, variable: tree.Variable) -> tree.Variable | None:
        """An array may be given its size later, and a built-in variable may be declared again as it is."""
        scopes = self._scopes
        earlier = scopes.find(variable.name) if scopes.is_global else scopes.stack[-1].get(variable.name)
        if not isinstance(earlier, tree.Variable) or earlier.storage != variable.storage or variable.constant:
            return None
        old, new = earlier.type, variable.type
        if old.length == UNSIZED and old.element == new.element and new.length >= earlier.implicit_length:
            scopes.count_scalars(new.size, variable.line)
            earlier.type = new
            return earlier
        return earlier if variable.name in ("gl_FragCoord", "gl_FragDepth", "gl_ClipDistance") and old == new else None

    def _requalify(self, node: syntax.Declaration) -> None:
        if not node.declarators:
            if node.qualifiers.words != ("uniform",) and self._scopes.dialect.exceeds_330:
                raise self._scopes.source.unsupported(node.line, "this layout")
            self._layout(node.qualifiers, node.line, self._storage(node.qualifiers, node.line), in_block=True)
        for declarator in node.declarators:
            variable = self._scopes.find(declarator.name)
            if not isinstance(variable, tree.Variable):
                raise self._scopes.undeclared(node.line, declarator.name)
            if "invariant" in node.qualifiers.words:
                if not self._is_varying(variable, or_output=True) or not self._scopes.is_global:
                    raise self._error(node.line, "only an output can be invariant, and only outside functions")
                if variable.named:
                    raise self._error(node.line, f"`{variable.name}` is made invariant after it is used")

    def _type(self, name: syntax.TypeName) -> Type:
        if name.members is None:
            type = self._scopes.find(name.name)
            if type is None:
                raise self._scopes.undeclared(name.line, name.name)
            if not isinstance(type, Type):
                raise self._error(name.line, f"`{name.name}` is not a type here")
        else:
            for member in name.members:
                self._allow_only(member.qualifiers, member.line, PRECISIONS, "a field")
            fields = [variable for member in name.members for variable in self._members(member)]
            type = self._struct(name.name or "struct", fields, name.line)
            if name.name:
                self._scopes.declare(name.name, type, name.line)
        return self._expressions.sized(type, name.sizes, name.line)

    def _members(self, node: syntax.Declaration) -> list[tree.Variable]:
        if node.type is None or node.type.members:
            raise self._error(node.line, "a struct cannot be defined inside another", "Define it first.")
        base, members = self._type(node.type), []
        self._check_precision(node.qualifiers.words, base, node.line)
        for line, name, sizes, _ in node.declarators:
            type = self._expressions.sized(base, sizes, line)
            if not type.size or _lacks_size(type):
                raise self._error(line, f"a field cannot be {type}")
            members.append(tree.Variable(name, type, line))
        return members

    def _struct(self, name: str, members: list[tree.Variable], line: int) -> Type:
        fields: dict[str, Type] = {}
        for member in members:
            if member.name in fields or member.name.startswith("gl_"):
                raise self._error(member.line, f"the name `{member.name}` is taken", "Choose another.")
            fields[member.name] = member.type
        self._structs += 1
        type = Type(name, "struct", fields=tuple(fields.items()), struct_id=self._structs)
        return self._builder.within_limits(type, line)

    def _initial_value(self, variable: tree.Variable, node: syntax.Expression | None) -> tree.Expression | None:
        line, name, storage = variable.line, variable.name, variable.storage
        if not variable.type.size or (variable.type.is_opaque and (storage != "uniform" or node)):
            remedy = "Declare it as a uniform, with no value." if variable.type.size else ""
            raise self._error(line, f"`{name}` cannot be {variable.type}", remedy)
        if node is None:
            if storage == "const":
                raise self._error(line, f"the constant `{name}` has no value")
            if variable.type.length and _lacks_size(variable.type if self._scopes.dialect.es else variable.type.item):
                raise self._error(line, f"`{name}` lacks a size")
            return None
        if storage in ("in", "out"):
            raise self._error(line, "an input or output cannot have an initial value")
        value = self._initializer(node, variable.type, f"the value of `{name}`")
        variable.type = value.type
        self._scopes.count_operations(value.type.size, line, folded=True)
        if storage and isinstance(value, tree.Constant):
            variable.constant = value
        elif storage and not (self._scopes.dialect.has(420) and not self._scopes.is_global):
            remedy = "Remove `const`." if storage == "const" else ""
            raise self._error(line, f"the value of `{name}` must be a constant expression", remedy)
        return value

    def _initializer(self, node: syntax.Expression, type: Type, what: str) -> tree.Expression:
        if not isinstance(node, syntax.Braces):
            value = self._expressions.check(node)
            return self._builder.convert(value, completed(type, value.type), what)
        self._scopes.require(420, node.line, "an initialiser in braces")
        parts = [member for _, member in type.fields] or [type.item] * len(node.items)
        if type.is_scalar or len(parts) != len(node.items):
            raise self._error(node.line, f"{type} cannot be made from a list of {len(node.items)}")
        items = [self._initializer(item, part, what) for item, part in zip(node.items, parts, strict=True)]
        return self._builder.aggregate(type, node.line, items)

    def _storage(self, qualifiers: syntax.Qualifiers, line: int, default: str = "") -> str:
        words, is_vertex = qualifiers.words, self._scopes.stage == "vertex"
        for group in _ORDER:
            if len(found := [word for word in words if word in group]) > 1:
                raise self._error(line, f"`{found[0]}` and `{found[1]}` do not go together")
        ranks = [next(rank for rank, group in enumerate(_ORDER) if word in group) for word in words]
        if ranks != sorted(ranks) and not self._scopes.dialect.has(420):
            remedy = f"Write `{' '.join(word for _, word in sorted(zip(ranks, words, strict=True)))}`."
            raise self._error(line, "these qualifiers are out of order", remedy)
        word = next((word for word in words if word in STORAGES), default)
        if word == "inout" or (word == "attribute" and not is_vertex):
            raise self._error(line, f"`{word}` is out of place here")
        if word not in ("", "const") and not self._scopes.is_global:
            raise self._error(line, f"`{word}` cannot be used inside a function", "Declare it at the top.")
        return {"attribute": "in", "varying": "out" if is_vertex else "in"}.get(word, word)

    def _is_varying(self, variable: tree.Variable, or_output: bool = False) -> bool:
        passed = "out" if self._scopes.stage == "vertex" else "in"
        return variable.storage == passed or (or_output and variable.storage == "out")

    def _qualify(self, variable: tree.Variable, qualifiers: syntax.Qualifiers) -> None:
        line, type, words = variable.line, variable.type, qualifiers.words
        self._check_precision(words, type, line)
        for word in words:
            interpolates = word in (*INTERPOLATIONS, "centroid")
            if (interpolates or word == "invariant") and not self._is_varying(variable, not interpolates):
                raise self._error(line, f"`{word}` is only for what a vertex shader passes to a fragment shader")
        variable.interpolation = next((word for word in words if word in INTERPOLATIONS), "")
        if variable.name == "gl_FragCoord" and all(
            name.lower() in _COORDINATE_LAYOUTS for name, _ in qualifiers.layout
        ):
            if qualifiers.layout:
                raise self._scopes.source.unsupported(line, "a layout for gl_FragCoord")
        else:
            variable.location = self._layout(qualifiers, line, variable.storage, in_block=False)
        if variable.storage not in ("in", "out"):
            return
        is_fragment, is_varying = self._scopes.stage == "fragment", self._is_varying(variable)
        element = type.element or type
        if "bool" in type.scalars or (not is_varying and (element.fields or (is_fragment and element.is_matrix))):
            raise self._error(line, f"this {variable.storage}put cannot be {type}")
        if is_fragment and is_varying and variable.interpolation != "flat" and set(type.scalars) != {"float"}:
            raise self._error(line, "integers cannot be interpolated", f"Declare `{variable.name}` as `flat`.")

    def _layout(self, qualifiers: syntax.Qualifiers, line: int, storage: str, in_block: bool) -> int | None:
        """Gives the location."""
        numbers, dialect = {}, self._scopes.dialect
        for written, value in qualifiers.layout:
            name = written.lower()
            if value is None:
                fits = name in _BLOCK_LAYOUTS and in_block and storage == "uniform"
            else:
                numbers[name] = self._expressions.whole_number(value, f"`{name}`")
                fits = numbers[name] >= 0 and {
                    "location": storage in ("in", "out") or (storage == "uniform" and dialect.has(430)),
                    "index": storage == "out" and self._scopes.stage == "fragment" and numbers[name] < 2,
                    "binding": storage == "uniform" and dialect.has(420),
                }.get(name, False)
            if not fits and dialect.exceeds_330:
                raise self._scopes.source.unsupported(line, f"the layout `{written}` here")
            if not fits:
                raise self._error(line, f"the layout `{written}` is out of place here")
        return numbers.get("location")

    def _allow_only(self, qualifiers: syntax.Qualifiers, line: int, allowed: tuple[str, ...], what: str) -> None:
        words = qualifiers.words
        for word in (*words, *["layout"] * len(qualifiers.layout)):
            if word not in allowed or words.count(word) > 1:
                raise self._error(line, f"`{word}` is out of place on {what}")

    def _check_precision(self, words: tuple[str, ...], type: Type, line: int) -> None:
        if set(words) & set(PRECISIONS) and (
            type.scalar == "struct" or (type.scalar == "bool" and self._scopes.dialect.es)
        ):
            raise self._error(line, f"{type} has no precision")


def _lacks_size(type: Type) -> bool:
    return type.length == UNSIZED or (type.element is not None and _lacks_size(type.element))
