// How a node and a connection look.
import {
  BaseEdge,
  getBezierPath,
  Handle,
  Position,
  type EdgeProps,
  type NodeProps,
} from "@xyflow/react";
import { useState } from "react";
import type { Card, Wire } from "./graph";
import { Icon } from "./Icon";
import { Note } from "./Note";
import { detourPath } from "./routing";

export const nodeTypes = { card: CardShape };
export const edgeTypes = { wire: WireShape };

function CardShape({ data, dragging, isConnectable }: NodeProps<Card>) {
  const [hovered, setHovered] = useState(false);
  const severity = data.problems[0]?.severity;
  return (
    <div
      className={`card ${severity ?? ""} ${data.settings ? "" : "bare"}`}
      onPointerEnter={() => setHovered(true)}
      onPointerLeave={() => setHovered(false)}
    >
      {data.role !== "input" && (
        <Handle
          type="target"
          position={Position.Top}
          isConnectable={isConnectable}
          isConnectableStart={false}
        />
      )}
      <div className="heading">
        <b>{data.title}</b>
        {data.role === "layer" && <span title={data.name}>{data.name}</span>}
      </div>
      {data.settings && <div className="settings">{data.settings}</div>}
      {severity && (
        <>
          <span className="badge" role="img" aria-label={severity}>
            <Icon name={severity} />
          </span>
          {(hovered || data.explained) && !dragging && <Note node={data} asked={hovered} />}
        </>
      )}
      {data.role !== "output" && (
        <Handle type="source" position={Position.Bottom} isConnectable={isConnectable} />
      )}
    </div>
  );
}

function WireShape({ data, sourceX, sourceY, targetX, targetY }: EdgeProps<Wire>) {
  const lane = data?.lane;
  const [path, x, y] =
    lane === undefined
      ? getBezierPath({ sourceX, sourceY, targetX, targetY })
      : detourPath([sourceX, sourceY], [targetX, targetY], lane);
  const isUpright = Math.abs(targetX - sourceX) < Math.abs(targetY - sourceY);
  const side = lane === undefined ? (isUpright ? "right" : "over") : "left";
  return (
    <>
      <BaseEdge path={path} interactionWidth={lane === undefined ? 28 : 14} />
      <text className={`shape ${side}`} x={x} y={y}>
        {data?.shape}
      </text>
    </>
  );
}
