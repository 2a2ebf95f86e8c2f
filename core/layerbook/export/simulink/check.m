function worst = check_$name(model)
% Replays test_vectors.csv, which holds the trained model's own answers, through the plain function.
% Given the name of the built Simulink model, it simulates that too. It stops with an error if an
% answer differs, and otherwise gives the largest error as a share of its tolerance.

input_names = $input_names;
input_sizes = $input_sizes;
output_names = $output_names;
tolerances = $tolerances;
sample_time = $sample_time;

lines = strsplit(strtrim(fileread(fullfile(fileparts(mfilename('fullpath')), 'test_vectors.csv'))), newline);
vectors = cell2mat(cellfun(@(line) str2double(strsplit(line, ',')), lines(2:end).', 'UniformOutput', false));
runs = vectors(:, 1);
given = vectors(:, 1 + (1:sum(input_sizes)));
expected = vectors(:, 2 + sum(input_sizes):end);

found = zeros(size(expected));
for row = 1:numel(runs)
    inputs = cell2struct(mat2cell(given(row, :), 1, input_sizes), input_names, 2);
    if row == 1 || runs(row) ~= runs(row - 1)
        [outputs, state] = ${name}_step(inputs);
    else
        [outputs, state] = ${name}_step(inputs, state);
    end
    found(row, :) = cell2mat(cellfun(@(x) outputs.(x)(:).', output_names, 'UniformOutput', false));
end
worst = compare('The plain function', found, expected, tolerances);

if nargin > 0
    % Simulink takes no NaN from a matrix, and the first run has none.
    first = runs == 1;
    times = (0:sum(first) - 1).' * sample_time;
    simulated = sim(model, 'StopTime', sprintf('%.17g', times(end) + sample_time / 4), ...
        'LoadExternalInput', 'on', 'ExternalInput', mat2str([times, given(first, :)], 17), ...
        'SaveOutput', 'on', 'OutputSaveName', 'yout', 'SaveFormat', 'Array', ...
        'LimitDataPoints', 'off', 'ReturnWorkspaceOutputs', 'on');
    worst = max(worst, compare('The Simulink model', simulated.yout, expected(first, :), tolerances));
end
end

function worst = compare(what, found, expected, tolerances)
shares = abs(found - expected) ./ repmat(tolerances, size(expected, 1), 1);
shares = shares(~isnan(expected));
if ~all(shares <= 1)
    error('%s differs from the trained model in %d of %d values.', what, sum(~(shares <= 1)), numel(shares));
end
worst = max(shares);
fprintf('%s: OK. The largest error is %.2g of its tolerance.\n', what, worst);
end
