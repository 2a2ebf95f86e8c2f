function varargout = stand_in(varargin)
% The few Simulink calls that the build script makes, for GNU Octave. It refuses what Simulink would:
% an unknown kind of block, a repeated name, a port that does not exist, or one that is fed twice.

persistent blocks lines settings
[call, given] = deal(varargin{1}, varargin(2:end));
switch call
    case 'new_system'
        [blocks, lines, settings] = deal(struct('name', {}, 'kind', {}, 'settings', {}, 'code', {}), zeros(0, 4), struct());
    case 'set_param'
        settings = struct(given{2:end});
    case 'add_block'
        kinds = {'Sources/In1', 'Sinks/Out1', 'Discrete/Unit Delay', 'User-Defined Functions/MATLAB Function'};
        name = given{2}(find(given{2} == '/', 1) + 1:end);
        assert(~any(name == '/') && ~any(strcmp(name, {blocks.name})), 'bad name %s', name);
        kind = find(strcmp(given{1}, strcat('simulink/', kinds)));
        assert(isscalar(kind), 'unknown block %s', given{1});
        blocks(end + 1) = struct('name', name, 'kind', kind, 'settings', struct(given{3:end}), 'code', Configuration());
    case 'get_param'
        assert(strcmp(given{2}, 'MATLABFunctionConfiguration'));
        varargout{1} = blocks(strcmp(given{1}(find(given{1} == '/', 1) + 1:end), {blocks.name})).code;
    case 'add_line'
        ends = [port_of(blocks, given{2}, 2), port_of(blocks, given{3}, 1)];
        assert(~any(lines(:, 3) == ends(3) & lines(:, 4) == ends(4)), '%s is fed twice', given{3});
        lines(end + 1, :) = ends;
    case 'sim'
        varargout{1} = struct('yout', simulate(blocks, lines, settings, struct(given{2:end})));
    case 'describe'
        for line = lines.'
            printf('%s -> %s\n', blocks(line(1)).name, blocks(line(3)).name);
        end
end
end

function counts = port_counts(block)
counts = [block.kind > 1, block.kind ~= 2];
if block.kind == 4
    sides = regexp(block.code.FunctionScript, '^function \[([^\]]*)\] = layer\(([^)]*)\)', 'tokens', 'once');
    counts = [sum(sides{2} == ',') + ~isempty(sides{2}), sum(sides{1} == ',') + 1];
end
end

function place = port_of(blocks, text, side)
slash = find(text == '/', 1, 'last');
place = [find(strcmp(text(1:slash - 1), {blocks.name})), str2double(text(slash + 1:end))];
assert(numel(place) == 2 && place(2) <= port_counts(blocks(place(1)))(side), 'no port %s', text);
end

function found = simulate(blocks, lines, settings, options)
table = eval(options.ExternalInput);
assert(all(isfinite(table(:))) && all(abs(diff(table(:, 1)) / eval(settings.FixedStep) - 1) < 1e-9));
kinds = [blocks.kind];
counts = cell2mat(arrayfun(@port_counts, blocks(:), 'UniformOutput', false));
values = cell(numel(blocks), 1);
feeds = values;
for b = 1:numel(blocks)
    feeds{b} = sortrows(lines(lines(:, 3) == b, :), 4);
    assert(rows(feeds{b}) == counts(b, 1), '%s has a loose input', blocks(b).name);
    if kinds(b) == 4
        eval(regexprep(blocks(b).code.FunctionScript, '= layer\(', sprintf('= wired_block_%d(', b), 'once'));
    elseif kinds(b) == 3
        values{b} = {eval(blocks(b).settings.InitialCondition)};
    end
end

% The order follows from the wires alone.
order = find(kinds == 1 | kinds == 3);
while numel(order) < numel(blocks)
    ready = find(cellfun(@(own) all(ismember(own(:, 1), order)), feeds).');
    assert(~isempty(setdiff(ready, order)), 'an algebraic loop');
    order = [order, fliplr(setdiff(ready, order))];
end

found = [];
for t = 1:rows(table)
    column = 1;
    for b = find(kinds == 1)
        width = eval(blocks(b).settings.PortDimensions);
        values{b} = {table(t, column + (1:width)).'};
        column += width;
    end
    for b = order(kinds(order) == 4)
        values{b} = cell(1, counts(b, 2));
        [values{b}{:}] = feval(sprintf('wired_block_%d', b), taken(values, feeds{b}){:});
    end
    found(t, :) = cell2mat(arrayfun(@(b) taken(values, feeds{b}){1}(:).', find(kinds == 2), 'UniformOutput', false));
    for b = find(kinds == 3)
        values{b} = taken(values, feeds{b});
    end
end
clear -f wired_block_*
end

function given = taken(values, feed)
% A row arrives as a column, as a one-dimensional signal does.
given = cell(1, rows(feed));
for port = 1:rows(feed)
    given{port} = values{feed(port, 1)}{feed(port, 2)};
    if isrow(given{port}), given{port} = given{port}.'; end
end
end
