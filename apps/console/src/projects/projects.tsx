import { Anchor, Code, Group, Table, Text, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import { IconPencil, IconTrash } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api, type Schemas } from '../api/client.js';
import { usePages } from '../api/pages.js';
import { formatDate } from '../format/times.js';
import { ConfirmDialog } from '../forms/confirm-dialog.js';
import { FormDialog } from '../forms/form-dialog.js';
import { useDialog } from '../forms/use-dialog.js';
import { AddButton } from '../page/add-button.js';
import { EmptyState } from '../page/empty-state.js';
import { IconButton } from '../page/icon-button.js';
import { PageHeader } from '../page/page-header.js';
import { PagedList } from '../page/paged-list.js';
import { SearchInput } from '../page/search-input.js';
import { TableCard } from '../page/table-card.js';
import { ActionsCell, ActionsHeader, NameCell } from '../page/table-cells.js';
import { useQueryParam } from '../page/use-query-param.js';
import { useCan } from '../session/session.js';
import { useOrgId } from '../shell/place.js';
import { pathTo } from '../shell/views.js';

type Project = Schemas['ProjectDto'];

export function Projects(): ReactNode {
  const org = useOrgId();
  const canManage = useCan()('org:manage');
  const [search] = useQueryParam('search');
  const { dialog, opens } = useDialog();
  const projects = usePages(['projects', org, search], (page) =>
    api.GET('/admin/v1/orgs/{org}/projects', {
      params: { path: { org }, query: { ...page, search } },
    }),
  );

  return (
    <>
      <PageHeader
        title="Projects"
        description="Each project has its own keys and limits, under the organization's."
      >
        {canManage && (
          <AddButton
            onClick={opens((close) => (
              <NameDialog org={org} onClose={close} />
            ))}
          >
            Create project
          </AddButton>
        )}
      </PageHeader>
      <Group mb="sm">
        <SearchInput label="Search by name or id" param="search" />
      </Group>
      <PagedList
        query={projects}
        empty={
          search ? (
            <EmptyState title="No project matches">Try a part of its name.</EmptyState>
          ) : (
            <EmptyState title="No projects yet">Keys belong to a project.</EmptyState>
          )
        }
      >
        {(items) => (
          <TableCard label="Projects" minWidth={0}>
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Name</Table.Th>
                <Table.Th visibleFrom="sm">Id</Table.Th>
                <Table.Th visibleFrom="xs">Created</Table.Th>
                {canManage && <ActionsHeader />}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {items.map((project) => (
                <Table.Tr key={project.id}>
                  <NameCell>
                    <Anchor component={Link} to={pathTo('project', project.id)} inherit>
                      {project.name}
                    </Anchor>
                  </NameCell>
                  <Table.Td visibleFrom="sm">
                    <Code>{project.id}</Code>
                  </Table.Td>
                  <Table.Td visibleFrom="xs">{formatDate(project.createdAt)}</Table.Td>
                  {canManage && (
                    <ActionsCell>
                      <IconButton
                        icon={IconPencil}
                        label={`Rename ${project.name}`}
                        onClick={opens((close) => (
                          <NameDialog org={org} project={project} onClose={close} />
                        ))}
                      />
                      <IconButton
                        icon={IconTrash}
                        label={`Delete ${project.name}`}
                        onClick={opens((close) => (
                          <DeleteDialog project={project} onClose={close} />
                        ))}
                      />
                    </ActionsCell>
                  )}
                </Table.Tr>
              ))}
            </Table.Tbody>
          </TableCard>
        )}
      </PagedList>
      {dialog}
    </>
  );
}

/** Renames the project, or with none creates one. */
function NameDialog(props: { org: string; project?: Project; onClose: () => void }): ReactNode {
  const { org, project, onClose } = props;
  const form = useForm({
    initialValues: { name: project?.name ?? '' },
    validate: { name: isNotEmpty('Enter a name.') },
  });
  return (
    <FormDialog
      title={project ? 'Rename project' : 'Create project'}
      submitLabel={project ? 'Rename' : 'Create'}
      form={form}
      onClose={onClose}
      onSubmit={(body) =>
        project
          ? api.PATCH('/admin/v1/projects/{project}', {
              params: { path: { project: project.id } },
              body,
            })
          : api.POST('/admin/v1/orgs/{org}/projects', { params: { path: { org } }, body })
      }
    >
      <TextInput label="Name" data-autofocus {...form.getInputProps('name')} />
    </FormDialog>
  );
}

function DeleteDialog({ project, onClose }: { project: Project; onClose: () => void }): ReactNode {
  return (
    <ConfirmDialog
      title="Delete project"
      confirmLabel="Delete project"
      onClose={onClose}
      onConfirm={() =>
        api.DELETE('/admin/v1/projects/{project}', { params: { path: { project: project.id } } })
      }
    >
      <Text>
        The keys and tokens of <b>{project.name}</b> stop working at once. Its usage stays on the
        bill. This cannot be undone.
      </Text>
    </ConfirmDialog>
  );
}
