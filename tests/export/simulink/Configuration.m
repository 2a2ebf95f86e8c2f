classdef Configuration < handle
    properties
        FunctionScript = '';
    end
end
